# The version of Python for which constraints.txt is pinned.
FROM python:3.11-slim AS build
COPY . /source
RUN python -m venv /opt/backscore \
 && /opt/backscore/bin/pip install --no-cache-dir --constraint /source/constraints.txt /source

FROM python:3.11-slim
COPY --from=build /opt/backscore /opt/backscore
ENV PATH=/opt/backscore/bin:$PATH
RUN useradd --uid 10001 --create-home backscore
USER 10001
WORKDIR /home/backscore
EXPOSE 8400
ENTRYPOINT ["backscore"]
CMD ["--help"]

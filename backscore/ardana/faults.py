"""Why a request gave no answer, by who is to blame. No message holds ticket text, so all may be stored and logged."""


class Fault(Exception):
    pass


class CaseFault(Fault):
    """This text can never be scored."""


class ServerFault(Fault):
    """The server is away or busy."""


class UnclearFault(Fault):
    """The text or the server: a probe tells which."""


class TimedOut(UnclearFault):
    """Ardana may still be decoding it."""


class QuestionFault(Fault):
    """The server rejects the request as invalid."""


class SetupFault(Fault):
    """A wrong key, model name or URL."""


class ModelChanged(Fault):
    """The model behind the name is not the one that was pinned."""


class Cancelled(Exception):
    """We hung up, because the process is stopping or the lease is lost."""

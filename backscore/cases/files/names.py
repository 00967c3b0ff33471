"""What help desks call their columns. Each list is in order of preference."""

from backscore.core.names import name_key


def _keys(names: str) -> tuple[str, ...]:
    return tuple(name_key(name) for name in names.split(","))


# Jira's key comes before its numeric id because the key is what people see and put in label files.
ID_NAMES = _keys("""
    id, case id, ticket id, issue key,
    vorgangsschlüssel, clé de ticket, clé du ticket, clé de la demande, clave de incidencia, clave de la incidencia,
    chave da item, chave do item, chave do problema, chiave ticket, issue-sleutel, issuecode, klucz zgłoszenia,
    ключ задачи, ключ проблемы, ключ запроса, 課題キー, 问题关键字, 事务密钥, 이슈 키,
    key, schlüssel, clé, clave, chave, number, case number, ticket number, ticket no, ticket #, ticket nr,
    incident number, incident id, issue id, conversation id, request id, complaint id, display id,
    id du ticket, id del ticket, id de ticket, id do ticket, ticketnummer, nummer, numéro, número, numero,
    vorgangs-id, sys id
""")
TIME_NAMES = _keys("""
    created at, opened at, created, created time, created date, created on, sys created on, fields.created,
    date created, creation date, creation time, create date, create time, created date time, date/time opened,
    opened, opened date, date opened, open date, submitted at, received at, date received,
    erstellt, erstellt am, erstellungsdatum, erstellungszeit, geöffnet, création, créé, créée, créé le,
    date de création, heure de création, creada, creado, fecha de creación, hora de creación, criado, criado em,
    data de criação, hora da criação, creato, creati, data di creazione, aangemaakt, gemaakt, utworzono, skapad,
    создано, дата создания, 作成日, 作成日時, 创建日期, 创建时间, 已创建, 생성일, 만듦
""")
# These may as well be the time of an update or a label, so they count only beside a ticket's text and no other time.
VAGUE_TIME_NAMES = _keys("time, date, timestamp, date time, datum, fecha")
LABEL_TIME_NAMES = _keys("labeled at, labelled at, label time")
SUBJECT_NAMES = _keys("""
    subject, summary, short description, title, ticket subject, fields.summary, source.subject,
    betreff, zusammenfassung, kurzbeschreibung, titel, résumé, sujet, objet, titre, resumen, asunto, título,
    resumo, assunto, riepilogo, oggetto, samenvatting, onderwerp, podsumowanie, тема, 要約, 件名, 概要, 主题, 요약
""")
BODY_NAMES = _keys("""
    description text, description, body, text, message, ticket description, fields.description, source.body, content,
    beschreibung, nachricht, descripción, mensaje, descrição, descrizione, beschrijving, opis,
    описание, 説明, 描述, 설명
""")
USUAL_NAMES = frozenset(ID_NAMES + TIME_NAMES + SUBJECT_NAMES + BODY_NAMES)

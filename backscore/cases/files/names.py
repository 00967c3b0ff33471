"""What help desks call their columns: whole names, in order of preference, and telling words within a name."""

import re

from backscore.core.names import name_key

_WORD_BORDER = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")


def _keys(names: str) -> tuple[str, ...]:
    return tuple(name_key(name) for name in names.split(","))


def _words_of(column: str) -> list[str]:
    return [word.lower() for word in _WORD_BORDER.split(column) if word]


class Words:
    """Words to look for in a column's name. One that ends in * may begin a longer word."""

    def __init__(self, words: str) -> None:
        self._pattern = re.compile("|".join(words.replace("*", r"\w*").split()))

    def are_in(self, column: str) -> bool:
        return any(map(self._pattern.fullmatch, _words_of(column)))

    def make_up(self, column: str) -> bool:
        return all(map(self._pattern.fullmatch, _words_of(column)))


# Jira's key comes before its numeric id because the key is what people see and put in label files.
ID_NAMES = _keys("""
    id, case id, ticket id, issue key,
    vorgangsschlüssel, clé de ticket, clé du ticket, clé de la demande, clave de incidencia, clave de la incidencia,
    chave da item, chave do item, chave do problema, chiave ticket, issue-sleutel, issuecode, klucz zgłoszenia,
    ключ задачи, ключ проблемы, ключ запроса, 課題キー, 问题关键字, 事务密钥, 이슈 키,
    key, schlüssel, clé, clave, chave, number, case number, ticket number, ticket no, ticket #, ticket nr,
    incident number, incident id, issue id, conversation id, request id, complaint id, display id,
    id du ticket, id del ticket, id de ticket, id do ticket, ticketnummer, nummer, numéro, número, numero,
    vorgangs-id, sys id, record id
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
UPDATE_TIME_NAMES = _keys("""
    updated at, updated, updated on, updated date, updated time, sys updated on, sys updated at, fields.updated,
    last updated, last updated at, last updated time, last updated date, last update, last update time, update time,
    date updated, modified, modified at, modified on, modified time, modified date, date modified, last modified,
    last modified date, last modified time, last modified date/time, system modstamp, changed, changed at,
    properties.hs_lastmodifieddate, ticket.updated_at, user updated at,
    aktualisiert, aktualisiert am, geändert, geändert am, letzte aktualisierung, mise à jour, dernière modification,
    actualizada, actualizado, última actualización, última modificación, atualizado, atualizado(a), última atualização,
    aggiornato, bijgewerkt, zaktualizowano, обновлено, 更新日, 更新日時, 已更新, 更新时间
""")
LABEL_TIME_NAMES = _keys("labeled at, labelled at, label time")
LABELLER_NAMES = _keys("labeled by, labelled by, labeler, labeller, annotator, annotated by, reviewer")
SUBJECT_NAMES = _keys("""
    subject, summary, short description, title, ticket subject, ticket name, ticket title, fields.summary,
    source.subject, betreff, zusammenfassung, kurzbeschreibung, titel, résumé, sujet, objet, titre, resumen, asunto,
    título, resumo, assunto, descrição resumida, riepilogo, oggetto, samenvatting, onderwerp, podsumowanie, тема,
    要約, 件名, 概要, 主题, 요약
""")
BODY_NAMES = _keys("""
    description text, description, body, text, message, ticket description, fields.description, source.body, content,
    beschreibung, nachricht, descripción, mensaje, descrição, descrizione, beschrijving, opis,
    описание, 説明, 描述, 설명
""")
USUAL_NAMES = frozenset(ID_NAMES + TIME_NAMES + SUBJECT_NAMES + BODY_NAMES)

SUBJECT_WORDS = Words("subject title summary headline")
BODY_WORDS = Words("descri* body text message content narrative details beschreibung")
COMMENT_WORDS = Words("comment* coment* kommentar* conversation* thread* messages part parts article* reply replies")
NOTE_WORDS = Words("note notes notiz* nota")
_TICKET = "ticket* case issue incident request conversation thread vorgang* chamado"
_ID = "id uuid guid key ref refer* référence nr no num* número numéro code protocol*"
_TICKET_WORDS = Words(_TICKET)
_TICKET_ID_WORDS = Words(f"{_TICKET} {_ID} parent source de del do du")
ID_WORDS = Words(f"{_ID} ticket* vorgang*")
ROW_NUMBER_WORDS = Words("unnamed index row line")
TIME_WORDS = Words("time* date* data datum fecha creat* open* epoch at ts")
CREATION_WORDS = Words("creat* open* start* submit* receiv* report* logged raised abert* ouvert* apertura eingang*")
PERSON_WORDS = Words("""
    name names caller requester requestor reporter creator submitter assignee assigned owner author sender recipient
    contact watcher* participant* customer client* user* employee agent tech technician by from to cc email mail phone
    address company organi?ation account order signature nom nombre nome kunde* absender demandeur requerente клиент*
""")
MENU_WORDS = Words("""
    status state stage type typ tipo categor* kategor* catégor* subcategory sub priorit* product project group team
    queue pipeline tag tags label labels class department channel folder sla intent disposition attachment* url link
""")
# A form may ask for one of these in the customer's own words, but more often it offers a menu.
TOPIC_WORDS = Words("issue problem reason topic motivo motif grund thema")
WRITTEN_LATER_WORDS = Words("""
    resol* résol* solu* solved close* closing note notes response answer* agent tech feedback last latest preview
    outcome cause worklog internal private rating satisfaction remark* action* lösung* antwort* notiz* réponse
    respuesta resposta risposta antwoord svar odpowied* ответ* 対応* 回答* 回复*
""")
CUSTOMER_WORDS = Words("customer client feedback")
UPDATE_WORDS = Words("""
    updat* uppdater* opdater* oppdater* päivite* modif* zmodyfik* aktual* actualiz* atualiz* aggiorn* geändert gewijzigd
    ändrad güncel* обновл* изменен*
""")
LATER_TIME_WORDS = Words("""
    updat* delet* modif* chang* last latest close* closing resol* résol* solu* solved end ended finish* complet* due
    deadline expir* valid* venc* respon* repl* assign* sync* export* label* sla purchas* order* birth* dob geburt*
    naissance nacimiento nascimento рождения geschlossen gelöst fällig* aktualis* geändert clôture cierre fechamento
    atualiz* actualiz*
""")


def names_a_ticket_id(column: str) -> bool:
    """True of `parent_ticket_id`, but not of `ticket_form_id`."""
    return _TICKET_WORDS.are_in(column) and ID_WORDS.are_in(column) and _TICKET_ID_WORDS.make_up(column)

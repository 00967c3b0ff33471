"""The words that mail programs put around a quote, in the languages that they are commonly set to.

Each is a list of regular expressions with `|` between them. Case is ignored.
"""

# ruff: noqa: RUF001  (other alphabets are the point of this file)

import re


def _any_of(phrases: str, before: str = "", after: str = "") -> re.Pattern[str]:
    choices = "|".join(line.strip() for line in phrases.strip().splitlines())
    return re.compile(f"{before}(?:{choices}){after}", re.I)


# As in "On Monday, Jo wrote:". The scripts of the last line have no gap before a word.
WROTE = _any_of(
    r"""
    \b(?:wrote|(?<=> )writes|a écrit|schrieb|geschrieben|escribió|escreveu|ha scritto|va escriure|schreef
    geschreven|skrev|skrifaði|kirjoitti|kirjutas|rašė|rakstīja|napisał\w?|napisana|pisze|napsal\w?|nap[ií]sal\w?
    napisao|zapisal\w?|írta|a scris|yazdı|έγραψε|(?:на)?писал\w?|написа\w?|пишет|пише
    menulis|đã viết|כתב\w?|كتب\w?|تمت كتابة|نوشت)\b
    写道|寫道|書きました|のメール|のメッセージ|작성|เขียนว่า|लिखा
    """
)

_RULE = r"[-_=—*#> ]*+"
ORIGINAL_MESSAGE = _any_of(
    r"""
    original (?:message|e-?mail|appointment)|reply message|message d['’]origine|(?:message|e-?mail|mail) original
    urspr(?:ü|ue)ngliche (?:nachricht|mitteilung)|original-?nachricht|mensaje original|mensagem original
    messaggio originale|missatge original|oorspronkelijke? bericht|origineel bericht|oprindelig (?:meddelelse|besked)
    ursprungligt meddelande|originalmeddelande|opprinnelig melding|alkuperäinen viesti|wiadomość oryginalna
    oryginalna wiadomość|původní (?:zpráva|e-mail)|pôvodná správa|eredeti üzenet|mesaj original|özgün ileti
    orijinal mesaj|αρχικό μήνυμα|исходное сообщение|вихідне повідомлення|pesan asli|הודעה מקורית|الرسالة الأصلية
    原始邮件|原始郵件|邮件原件|回复的原邮件|元のメッセージ|원본 (?:메시지|메일)
    """,
    before=_RULE,
    after=rf" ?:?{_RULE}$",
)
FORWARDED_MESSAGE = _any_of(
    r"""
    (?:begin |start of )?forwarded (?:message|e-?mail)|(?:début du )?message (?:transféré|réexpédié)
    (?:anfang der )?weitergeleiteten? nachricht|(?:inicio del )?mensaje reenviado|mensagem (?:re)?encaminhada
    início da mensagem (?:re)?encaminhada|(?:inizio )?messaggio inoltrato|(?:begin )?doorgestuurd bericht
    (?:start på )?videresendt (?:besked|meddelelse|melding|mail)|vidarebefordrat (?:meddelande|mejl|brev)
    (?:edelleenlähetetty|välitetty) viesti(?: alkaa)?|wiadomość prze\w+(?: dalej)?|przekazana wiadomość
    początek przekazywanej wiadomości|přeposlaná zpráva|továbbított (?:üzenet|levél)|mesaj redirecționat
    (?:yönlendirilen|iletilen) (?:ileti|mesaj)|προωθημένο μήνυμα|(?:пересылаемое|пересланное) сообщение
    начало переадресованного сообщения|переслане повідомлення|转发的?邮件|轉寄的?郵件|転送された?メッセージ
    転送メッセージ|전달된 (?:메시지|메일)
    """,
    before=_RULE,
    after=rf"(?: (?:from|von|de) .{{1,100}}| ?:?{_RULE})$",
)
FORWARD_SUBJECT = _any_of(
    "fwd?|wg|tr|rv|enc|i|doorst|vb|vl|vs|videresend|pd|ilt|пересл|转发|轉寄|転送|전달",
    r"(?:\[[^\]]{1,30}\] ?)?",
    r" ?[:：]",
)
REPLY_SUBJECT = _any_of("re|aw|sv|antw|odp|res|r|ynt|отв|回复|回覆|答复|返信", after=r" ?[:：]")

# A help desk's line between the customer's reply and its own notification.
REPLY_ABOVE = _any_of(
    r"""
    (?:reply|write|respond)[\w ]{0,30} above this line|antwort[\w ]{0,30} (?:über|oberhalb) dieser (?:zeile|linie)
    au-dessus de cette ligne|encima de esta línea|acima desta linha|sopra questa (?:riga|linea)
    boven deze (?:regel|lijn)
    """,
    before=r"[-#=_*]{2}.{0,70}?",
)

# The names of the lines in a block such as "From: ... Sent: ... To: ... Subject: ...".
HEADER_NAMES = {
    "from": """from|von|de|da|van|fra|från|frá|lähettäjä|od|feladó|de la|kimden|gönderen|από|от|от кого|від|dari|từ|מאת
        من|จาก|发件人|寄件者|寄件人|差出人|送信者|보낸 사람|보낸사람|expéditeur|absender""",
    "date": """sent|date|gesendet|datum|envoyé|envoyé le|enviado|enviado el|enviada|enviada em|enviadas|fecha
        data|inviato|verzonden|sendt|dato|skickat|lähetetty|päivämäärä|päiväys|wysłano|wysłane|odesláno
        odoslané|dátum|elküldve|trimis|gönderildi|tarih|στάλθηκε|ημερομηνία|отправлено|дата|надіслано|dikirim|tanggal
        đã gửi|נשלח|תאריך|تاريخ الإرسال|التاريخ|ส่ง
        发送时间|时间|日期|寄件日期|傳送時間|送信日時|日時|日付|보낸 날짜|날짜""",
    "to": """to|an|à|a|pour|para|aan|til|till|vastaanottaja|do|komu|címzett|către|kime|προς|кому|kepada|đến|אל|إلى|ถึง
        收件人|收件者|宛先|받는 사람|받는사람""",
    "subject": """subject|betreff|objet|sujet|asunto|assunto|oggetto|onderwerp|emne|ämne|aihe|temat|předmět
        predmet|tárgy|subiect|konu|θέμα|тема|subjek|perihal|chủ đề|נושא|الموضوع
        เรื่อง|主题|主旨|件名|제목""",
    "other": """cc|bcc|cci|kopie|kopia|kopi|kopio|copie à|dw|копия|抄送|副本|참조|reply-to|antwort an|répondre à
        importance|priority|wichtigkeit|priorität|attachments""",
}

# The writer points at what is quoted: it may be a forward, or hold their answers.
POINTS_BELOW = _any_of(
    r"""
    \b(?:see|read|find|answer|repl[iy]|respon[ds]|comment|note|mail|e-?mail|message|thread)\w*+[\w ,']{0,30}? below\b
    \b(?:below (?:e-?mail|mail|message|thread|request)|in-?line|in (?:red|blue|green|bold|caps)|fyi|forward(?:ing|ed)
    siehe unten|(?:antwort|kommentar|anmerkung)\w*+[\w ]{0,30}? (?:unten|im text)|unten ?stehend\w*+|in rot
    weitergeleitet|ci-dessous|en rouge|abajo|en rojo|entre líneas|reenvío|abaixo|em vermelho|qui sotto|in rosso
    inoltro|hieronder|onderstaand\w*+|in het rood|nedenfor|nedan|alla olev\w++|poniżej|níže|aşağıda\w*+|ниже|нижче)\b
    インライン|転送|下記のメール|见下|見下|转发|아래 메일
    """
)

DEVICE_SIGNATURE = _any_of(
    r"""
    sent from (?:my )?(?:iphone|ipad|android|blackberry|outlook)
    sent from (?:mail for windows(?: 10)?|yahoo mail for (?:iphone|android))
    (?:get|sent from) outlook for (?:ios|android|mac)|von meinem (?:iphone|ipad) gesendet|envoyé de mon (?:iphone|ipad)
    enviado (?:desde mi|do meu) (?:iphone|ipad)|inviato da (?:iphone|ipad)|verstuurd vanaf mijn (?:iphone|ipad)
    """,
    after=r"\.?$",
)

"""What a pipeline leaves where a reply should be. A refusal is a reply, and so is an error that was asked about."""

import numpy as np
import pandas as pd

from prefaudit.votes.arrays import Floats, Mask, first_rows, joint_codes
from prefaudit.votes.dtypes import TEXT
from prefaudit.votes.log import VoteLog

_LONGEST_MESSAGE, _LONGEST_TRACE = 600, 5_000
_INVISIBLE = "\u200b\u200c\u200d\ufeff"
_TROUBLE = (
    r"(request|connection|read|gateway|operation|generation|inference|api call|api request|model|server|upstream)"
    r"( has| was| is)? ?(timed? ?out|failed|error|refused|reset|aborted|overloaded|unavailable)|time(d )?out|"
    r"internal (server )?error|bad gateway|service (temporarily )?unavailable|too many requests|network error|"
    r"api[ _]?error|rate[ _]?limit([ _](exceeded|reached|error)|ed)|quota exceeded|context[ _]length[ _]exceeded|"
    r"failed to (generate|get|fetch|connect|load)( an?| the)?( response| reply| completion| output| answer| model)?|"
    r"no (response|completion)( (was )?(generated|received|returned))?( from (the )?(model|server|api))?|"
    r"empty response|out of memory|max(imum)? retries exceeded|(invalid|incorrect) api key( provided)?"
)
_CAUSES = (
    r"time[ds]? ?out|rate.?limit|quota|context.(length|window)|\btokens?\b|\bapi\b|\bhttps?\b|\bcuda\b|memory|"
    r"retr(y|ies)|connect|server|overloaded|unavailable|upstream|\bmodel\b|generat|"
    r"\brequests?\b|respon[sd]|\b(40[0-8]|429|5[02]\d)\b"
)
_MESSAGES = "|".join(
    [
        rf"\W*((http )?[45]\d\d\W+)?({_TROUBLE})"
        r"([^\w\s]*| *[:(\[-].*| (after|for|with|in|on|due to) [^\n]{0,200}\d.*)\s*$",
        r"\W*(\$error\$|\[error\]|<error>|<timeout>|\[object object\]|error code\W+\d{3}|(api request|network) error)",
        rf"\W*(fatal )?(error|exception|failed)\b([^\w\s]*\s*$|( \d+| in [\w ]{{1,30}})?\s*[:\]-].*({_CAUSES}))",
        r"\W*error (generating|calling|fetching|getting|communicating|connecting|during (generation|inference))\b",
        rf"\W*(\w+\.)*(\w+(error|exception)|\w*timeout)[:(].*({_CAUSES})",
        r"""\s*\{\s*(["']type["']\s*:\s*)?["']error["']\s*[:,]""",
        r"\W*((\w+\.)+\w+(error|exception):|https?connectionpool\(|error in (message|body) stream)",
        rf"\W*(429|50[0-4]|529) [a-z ]{{0,30}}(exhausted|{_TROUBLE})",
        r"\W*something went wrong while (generating|processing)",
        rf"(#(value!|name\?|ref!|n/a)|<\|\w+\|>|</s>|<(pad|eos|unk)>|[\s{_INVISIBLE}])+$",
        r"\W*(an? )?(unexpected |unknown |internal )?error (has )?occurr?ed\b",
        r"\W*((sorry|oops)\W+)?something went wrong\b[^.]*(\W*(please )?try again.*|\W*)$",
        r"\W*(you exceeded your current quota|this model's maximum context length|rate limit (reached|exceeded))",
        r"\W*(the server had an error|(that|the) model is (currently )?overloaded|upstream connect error)",
        r"\W*cuda (out of memory|error)",
    ]
)
_TRACES = r"\s*(traceback \(most recent call last\)|<(!doctype|html).*<title>[^<]*\b50[234]\b)"
_PLACEHOLDERS = r"\s*(nan|null|none|nil|undefined|n/a|<na>)\s*"
_ASKS_FOR_ONE = (
    r"error|exception|traceback|\bhttp\b|status code|\b[45]\d\d\b|\b(?:print|output|raise|throw|return)s?\b|"
    r"translate|terminal|console|\brepeat\b|time[ds]? ?out|\brepl\b|interpreter|>>>|\btoast\b|rate.?limit|"
    r"\bexcel\b|formula|\btokens?\b"
)
_LEAST_PROMPTS, _MOST_WINS, _LEAST_PROSE = 3, 0.25, 40


def has_a_failure_message(log: VoteLog) -> Mask:
    codes, texts = log.shared_texts
    worded, placeholder = np.moveaxis(texts.measured(_failure_signs, codes), -1, 0).astype(bool)
    if worded.any() and log.has("prompt"):
        rows, asked = worded.any(axis=0), np.zeros(len(log), dtype=bool)
        asked[rows] = log.column("prompt")[rows].astype(TEXT).str.contains(_ASKS_FOR_ONE, case=False, na=False)
        # A text that is a failure under one prompt is one under any.
        worded &= np.isin(codes, codes[worded & ~asked])
    if placeholder.any():
        placeholder &= _is_placeholder(log, placeholder & (texts.lengths[codes[::-1]] >= _LEAST_PROSE))
    return (worded | placeholder).any(axis=0)


def _failure_signs(texts: pd.Index) -> Floats:
    """Whether each text is worded as a failure, and whether it is a word for nothing."""
    found, lengths = np.zeros((len(texts), 2)), texts.str.len()
    for column, pattern, longest in (
        (0, _MESSAGES, _LONGEST_MESSAGE),
        (0, _TRACES, _LONGEST_TRACE),
        (1, f"{_PLACEHOLDERS}$", _LEAST_PROSE),
    ):
        short = np.asarray(lengths <= longest)
        found[short, column] += texts[short].str.match(f"(?s:{pattern})", case=False)
    return found


def _is_placeholder(log: VoteLog, beside_prose: Mask) -> Mask:
    """`None` may be the right answer. It is not where it faces prose under several prompts, and nearly always loses."""
    codes, size = log.shared_texts[0], len(log.shared_texts[1])
    text = codes[beside_prose]
    question = np.stack([log.prompt if log.has("prompt") else log.response_pair] * 2)[beside_prose]
    prompts = np.bincount(text[first_rows(joint_codes(text, question))], minlength=size)
    won = np.stack([log.left_credit == 1, log.left_credit == 0])
    wins, votes = (np.bincount(codes.ravel(), (log.weight * each).ravel(), size) for each in (won, np.ones(won.shape)))
    return ((prompts >= _LEAST_PROMPTS) & (wins <= _MOST_WINS * votes))[codes]

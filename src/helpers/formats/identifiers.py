"""Column names that mean an id, such as SubjID, patient_no, FID and IID, or that may, such as NO.

A name that merely ends in those letters is none: BID is a gene, and lipid a measurement.
"""

import re
from collections.abc import Sequence

_PERSON = "subject|subj|patient|participant|individual"
_SUBJECT = f"{_PERSON}|sub|pat|pt|person|indiv|ind|donor|animal|mouse|rat|pair|case|usubj"
_UNIT = f"{_SUBJECT}|sample|samp|specimen|record|row|run|user|study|family|fam|scan"
_NUMBERED = r"[ _.-]?(id|no\.?|nr|num|number|code|#)"
_SURE = re.compile(
    rf"(?i:#|unnamed: \d+|no\.|#?i?id|uuid|seqn|barcode|accession|sample|{_PERSON}"
    rf"|({_UNIT}){_NUMBERED}|id[ _.-]({_UNIT})|(cell|site|visit)id|.+[ _.-](id|identifier))"
    r"|.*[a-z](ID|Id)"
)
# Nitric oxide, the strong ion difference, a score, a gene, or a FRET donor's intensity.
_UNSURE = re.compile(r"(?i)index|no|#?[feuprs]id|mrn|donor|animal|mouse|row|case|id[ _.-].*[a-z]")
_BESIDE_IID = ("FID", "#FID", "SID", "PAT", "MAT")  # in PLINK's tables
_OF_SUBJECTS = re.compile(
    rf"(?i){_PERSON}|person|donor|animal|mouse|rat|pair|name|sample|#?[iesp]?id|mrn"
    rf"|({_SUBJECT}|sample)({_NUMBERED}|[ _.-]?name)|id[ _.-]({_SUBJECT})"
)


def named_as_ids(names: Sequence[str]) -> dict[int, bool]:
    """Their positions, and for each whether the name can mean nothing else."""
    plink = _BESIDE_IID if "IID" in names or "#IID" in names else ()
    found = {}
    for at, name in enumerate(names):
        # Most features' names end in a digit. Passing over those saves time among 60,000 genes.
        if name[-1:].isdigit() and ": " not in name:
            continue
        is_sure = name in plink or bool(_SURE.fullmatch(name))
        if is_sure or _UNSURE.fullmatch(name):
            found[at] = is_sure
    return found


def names_subjects(name: str) -> bool:
    """Whether two samples with one value under this name are a pair, as with no plate_id."""
    return bool(_OF_SUBJECTS.fullmatch(name))

"""The papers behind the built-in methods and parts, by their keys in report/references.bib."""

from collections.abc import Mapping
from typing import Any

from jaxfault.methods.catalog import PARTS

PAPERS = {
    "adabn": ["li2018adabn"],
    "cdan": ["long2018cdan"],
    "cmd": ["zellinger2017cmd"],
    "conditional-mmd": ["wang2020mdian"],
    "confidence": ["ma2021pccnn"],
    "coral": ["sun2016coral"],
    "dann": ["ganin2016dann"],
    "forest": ["breiman2001forests"],
    "group-dro": ["sagawa2020groupdro"],
    "irm": ["arjovsky2019irm"],
    "jmmd": ["long2017jmmd"],
    "knn": ["cover1967neighbor"],
    "log-confidence": ["ma2021pccnn"],
    "mddan": ["wang2020mdian"],
    "mdian": ["wang2020mdian"],
    "mixstyle": ["zhou2021mixstyle"],
    "mk-mmd": ["long2015mkmmd"],
    "mlcae": ["kancharla2022mlcae"],
    "mlcae-knn": ["kancharla2022mlcae"],
    "mmd": ["gretton2012mmd"],
    "pccnn": ["ma2021pccnn", "lin2022tpccnn"],
    "resnet": ["he2016resnet"],
    "resnet-18": ["he2016resnet"],
    "svm": ["cortes1995svm"],
    "udtl": ["zhao2021udtl"],
    "wdcnn": ["zhang2017wdcnn"],
}
"""By the name of a method or of a part. A method also cites the parts that it chooses."""


def papers_behind(method: str, settings: Mapping[str, Any]) -> list[str]:
    names = [method, *(str(settings.get(role)) for role in PARTS)]
    return list(dict.fromkeys(key for name in names for key in PAPERS.get(name, [])))

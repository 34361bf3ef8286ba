"""Writes the stored search templates of `index_templates/` from the client's scoring constants."""

import json
import re
from textwrap import indent

from semfeat_os.search import scoring
from semfeat_os.settings import templates_dir

_FRAME = """\
"size": "{{size}}{{^size}}10{{/size}}",
"from": "{{from}}{{^from}}0{{/from}}",
"track_total_hits": {{#no_total}}false{{/no_total}}{{^no_total}}true{{/no_total}},
"_source": {"excludes": [
  "semfeat.v*", "semfeat.regions", "semfeat.*words", "semfeat.gist", "semfeat.given", "semfeat.stamp", "semfeat.flags"
]},
"query": {"bool": {
  "should": [
<CLAUSES>
  ],
  "minimum_should_match": 1,
  "filter": [
    {{#labels}}<HAS_LABEL>,{{/labels}}
    {{#themes}}{"bool": {"should": [
      {"term": {"semfeat.theme_labels": "{{.}}"}}, {"rank_feature": {"field": "semfeat.flags.theme_labels:{{.}}"}}
    ]}},{{/themes}}
    {{#filters}}{{#toJson}}.{{/toJson}},{{/filters}} {"match_all": {}}
  ],
  "must_not": [
    {{#exclude}}<HAS_LABEL>,{{/exclude}}
    {"match_none": {}}
  ]
}}"""
_HAS_LABEL = """{"bool": {"should": [
      {"term": {"semfeat.labels": "{{.}}"}}, {"rank_feature": {"field": "semfeat.flags.labels:{{.}}"}}
    ]}}"""

# Unlike the `script_score` query, `function_score` is allowed where search.allow_expensive_queries is false.
_WEIGHTED = """\
{{#image_weight}}{"function_score": {"query": {{/image_weight}}{"bool": {"should": [
<CLAUSES>
]}}{{#image_weight}}, "boost_mode": "replace", "min_score": 1e-9, "script_score": {"script": {
  "params": {"w": "{{image_weight}}"},
  "source": "double w = Double.parseDouble(params.w); if (!(w >= 0 && w <= 1)) { throw new \
IllegalArgumentException('image_weight must be between 0 and 1'); } return _score * 2 * <SHARE>;"
}}}}{{/image_weight}}"""
_PICTURE = """\
{"multi_match": {"query": "{{q}}", "type": "most_fields", "fields": <GRADE_FIELDS>}},
{"match": {"semfeat.words": {"query": "{{q}}", "boost": <PLAIN_WORDS>}}},
{"match": {"semfeat.label_words": {"query": "{{q}}", "boost": <PLAIN_LABEL>}}},
{"match_phrase": {"semfeat.label_words": {"query": "{{q}}", "boost": <PLAIN_LABEL_PHRASE>}}},
{"rank_feature": {"field": "semfeat.visual.{{q}}", "linear": {}, "boost": <PLAIN_VISUAL>}},
{"rank_feature": {"field": "semfeat.regions.{{q}}", "linear": {}, "boost": <PLAIN_REGION>}},
{"rank_feature": {"field": "semfeat.themes.{{q}}", "linear": {}, "boost": <PLAIN_THEME>}},
{"bool": {
  "should": [
    {"match": {"semfeat.words": {"query": "{{q}}", "boost": <PLAIN_WORDS_ALONE>}}},
    {"bool": {
      "must": {"rank_feature": {"field": "semfeat.visual.{{q}}", "linear": {}, "boost": <PLAIN_VISUAL_ALONE>}},
      "must_not": {"match": {"semfeat.words": {"query": "", "zero_terms_query": "all"}}}
    }}
  ],
  "must_not": {"exists": {"field": "_semfeat_g*"}}
}}"""
_TEXT = """\
{"multi_match": {"query": "{{q}}", "boost": <PLAIN_TEXT>, "lenient": true, <FIELDS>}},
{"multi_match": {"query": "{{q}}", "boost": <PLAIN_TEXT_PHRASE>, "lenient": true, "type": "phrase", <FIELDS>}}
{{^fields}}, {"bool": {
  "should": [
    {"multi_match": {"query": "{{q}}", "boost": <PLAIN_TEXT>, "lenient": true}},
    {"multi_match": {"query": "{{q}}", "boost": <PLAIN_TEXT_PHRASE>, "lenient": true, "type": "phrase"}}
  ],
  "must_not": {"match": {"semfeat.text": {"query": "", "zero_terms_query": "all"}}}
}}{{/fields}}"""
_FIELDS = '"fields": [{{#fields}}"{{.}}", {{/fields}}"semfeat.text"]'
_CONCEPTS = """\
{{#concepts}}{"rank_feature": {
  "field": "semfeat.{{field}}{{^field}}visual{{/field}}.{{name}}", "linear": {},
  "boost": "{{weight}}{{^weight}}1{{/weight}}"
}},{{/concepts}}
{"match_none": {}}"""
_SIMILAR = """\
{"more_like_this": {
  "fields": ["semfeat.words"],
  "like": [{
    {{#index}}"_index": "{{index}}",{{/index}} {{#routing}}"routing": "{{routing}}",{{/routing}} "_id": "{{id}}"
  }],
  "max_query_terms": <SIMILAR_WORDS>, "min_term_freq": 1, "min_doc_freq": 1, "minimum_should_match": 1, "boost_terms": 1
}}"""
_NEEDS_WORDS = '"suggest": {"needs_words": {"text": "a", "term": {"field": "semfeat.words"}}},\n'


def rendered() -> dict[str, str]:
    """Each file's text, by its name."""
    picture = _filled(_WEIGHTED, CLAUSES=indent(_PICTURE, "  "), SHARE="w")
    text = _filled(_WEIGHTED, CLAUSES=indent(_TEXT, "  "), SHARE="(1 - w)", FIELDS=_FIELDS)
    return {
        "semfeat-search.yaml": _file(
            "Plain words `q`, matched against the picture's words and the record's own text.\n"
            "An empty `match` with `zero_terms_query` is true exactly where its field is mapped. That is how one\n"
            "template serves enriched indexes too, whose text is in their default fields.\n"
            "Mustache has no arithmetic, so a script applies `image_weight`, and only when it is given.",
            f"{picture},\n{text}",
        ),
        "semfeat-concepts.yaml": _file(
            "The dot product of `concepts`, a list of {name, weight}, with each record's concepts.", _CONCEPTS
        ),
        "semfeat-similar.yaml": _file(
            "Pictures like that of the record `id`.\n"
            "The suggester suggests nothing. It makes an index without `semfeat.words` an error, not an empty answer.",
            _SIMILAR,
            _NEEDS_WORDS,
        ),
    }


def _file(about: str, clauses: str, before: str = "") -> str:
    body = _filled(before + _FRAME, CLAUSES=indent(clauses, "    "), HAS_LABEL=_HAS_LABEL)
    comment = indent(f"{about}\nParameters: docs/http.md. Written by `python -m semfeat_os.build.templates`.", "# ")
    return f"{comment}\nscript:\n  lang: mustache\n  source: |\n    {{\n{indent(body, ' ' * 6)}\n    }}\n"


def _filled(text: str, **parts: str) -> str:
    """Each <NAME> is one of `parts`, or else a constant of `search.scoring`."""
    return re.sub(
        r"<([A-Z_]+)>",
        lambda x: _filled(parts[x[1]], **parts) if x[1] in parts else json.dumps(getattr(scoring, x[1])),
        text,
    )


if __name__ == "__main__":
    for name, text in rendered().items():
        (templates_dir() / name).write_text(text)

# The dot product of `concepts`, a list of {name, weight}, with each record's concepts.
# Parameters: docs/http.md. Written by `python -m semfeat_os.build.templates`.
script:
  lang: mustache
  source: |
    {
      "size": "{{size}}{{^size}}10{{/size}}",
      "from": "{{from}}{{^from}}0{{/from}}",
      "track_total_hits": {{#no_total}}false{{/no_total}}{{^no_total}}true{{/no_total}},
      "_source": {"excludes": [
        "semfeat.v*", "semfeat.regions", "semfeat.*words", "semfeat.gist", "semfeat.given", "semfeat.stamp", "semfeat.flags"
      ]},
      "query": {"bool": {
        "should": [
          {{#concepts}}{"rank_feature": {
            "field": "semfeat.{{field}}{{^field}}visual{{/field}}.{{name}}", "linear": {},
            "boost": "{{weight}}{{^weight}}1{{/weight}}"
          }},{{/concepts}}
          {"match_none": {}}
        ],
        "minimum_should_match": 1,
        "filter": [
          {{#labels}}{"bool": {"should": [
            {"term": {"semfeat.labels": "{{.}}"}}, {"rank_feature": {"field": "semfeat.flags.labels:{{.}}"}}
          ]}},{{/labels}}
          {{#themes}}{"bool": {"should": [
            {"term": {"semfeat.theme_labels": "{{.}}"}}, {"rank_feature": {"field": "semfeat.flags.theme_labels:{{.}}"}}
          ]}},{{/themes}}
          {{#filters}}{{#toJson}}.{{/toJson}},{{/filters}} {"match_all": {}}
        ],
        "must_not": [
          {{#exclude}}{"bool": {"should": [
            {"term": {"semfeat.labels": "{{.}}"}}, {"rank_feature": {"field": "semfeat.flags.labels:{{.}}"}}
          ]}},{{/exclude}}
          {"match_none": {}}
        ]
      }}
    }

# Plain words `q`, matched against the picture's concepts and the record's own text. Parameters: docs/http.md.
# An empty `match` with `zero_terms_query` is true exactly where its field is mapped, and costs nothing. That is how
# one template serves enriched indexes too: there `q` is taken as a concept's name, and the text is the default fields.
# Mustache has no arithmetic, so a script applies `image_weight`, and only when it is given.
script:
  lang: mustache
  source: |
    {
      "size": "{{size}}{{^size}}10{{/size}}",
      "from": "{{from}}{{^from}}0{{/from}}",
      "track_total_hits": false,
      "_source": {"excludes": ["semfeat.v*", "semfeat.regions", "semfeat.*words", "semfeat.gist", "semfeat.given", "semfeat.stamp", "semfeat.flags"]},
      "query": {"bool": {
        "should": [
          {{#image_weight}}{"script_score": {"query": {{/image_weight}}{"bool": {"should": [
            {"match": {"semfeat.words": "{{q}}"}},
            {"match": {"semfeat.label_words": {"query": "{{q}}", "boost": 0.15}}},
            {"rank_feature": {"field": "semfeat.visual.{{q}}", "linear": {}, "boost": 0.006}},
            {"rank_feature": {"field": "semfeat.themes.{{q}}", "linear": {}, "boost": 0.02}},
            {"rank_feature": {"field": "semfeat.regions.{{q}}", "linear": {}, "boost": 0.03}},
            {"bool": {
              "must": {"rank_feature": {"field": "semfeat.visual.{{q}}", "linear": {}, "boost": 0.1}},
              "must_not": {"match": {"semfeat.words": {"query": "", "zero_terms_query": "all"}}}
            }}
          ]}}{{#image_weight}}, "min_score": 1e-9, "script": {
            "params": {"w": "{{image_weight}}"},
            "source": "double w = Double.parseDouble(params.w); if (!(w >= 0 && w <= 1)) { throw new IllegalArgumentException('image_weight must be between 0 and 1'); } return _score * 2 * w;"
          }}}{{/image_weight}},
          {{#image_weight}}{"script_score": {"query": {{/image_weight}}{"bool": {"should": [
            {"multi_match": {
              "query": "{{q}}", "fields": [{{#fields}}"{{.}}", {{/fields}}"semfeat.text"], "lenient": true
            }},
            {"multi_match": {
              "query": "{{q}}", "boost": 2, "fields": [{{#fields}}"{{.}}", {{/fields}}"semfeat.text"], "lenient": true, "type": "phrase"
            }}{{^fields}},
            {"bool": {
              "should": [
                {"multi_match": {"query": "{{q}}", "lenient": true}},
                {"multi_match": {"query": "{{q}}", "boost": 2, "lenient": true, "type": "phrase"}}
              ],
              "must_not": {"match": {"semfeat.text": {"query": "", "zero_terms_query": "all"}}}
            }}{{/fields}}
          ]}}{{#image_weight}}, "min_score": 1e-9, "script": {
            "params": {"w": "{{image_weight}}"},
            "source": "_score * 2 * (1 - Double.parseDouble(params.w))"
          }}}{{/image_weight}}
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

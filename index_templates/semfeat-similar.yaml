# Pictures like that of the record `id`.
# The suggester suggests nothing. It makes an index without `semfeat.words` an error, not an empty answer.
# Parameters: docs/http.md. Written by `python -m semfeat_os.build.templates`.
script:
  lang: mustache
  source: |
    {
      "suggest": {"needs_words": {"text": "a", "term": {"field": "semfeat.words"}}},
      "size": "{{size}}{{^size}}10{{/size}}",
      "from": "{{from}}{{^from}}0{{/from}}",
      "track_total_hits": {{#no_total}}false{{/no_total}}{{^no_total}}true{{/no_total}},
      "_source": {"excludes": [
        "semfeat.v*", "semfeat.regions", "semfeat.*words", "semfeat.gist", "semfeat.given", "semfeat.stamp", "semfeat.flags"
      ]},
      "query": {"bool": {
        "should": [
          {"more_like_this": {
            "fields": ["semfeat.words"],
            "like": [{
              {{#index}}"_index": "{{index}}",{{/index}} {{#routing}}"routing": "{{routing}}",{{/routing}} "_id": "{{id}}"
            }],
            "max_query_terms": 64, "min_term_freq": 1, "min_doc_freq": 1, "minimum_should_match": 1, "boost_terms": 1
          }}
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

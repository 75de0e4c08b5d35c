{# Personal predictions: the regularized biases, plus what the user's ratings of related items add.

   formulas.sql has the model, on ../../data/baskets.sql. steps.sql strings it together.
   This file only declares it, as ../models.sql describes. #}
{% macro neighbors_family() %}
{% do return({
    "options": [],
    "needs": ["bias"],
    "needs_ratings": true,
    "needs_times": true,
    "loaded": [],
    "fit": "neighbors_fit",
    "scoring": "neighbors_scoring",
    "relations": {"neighbor": "item_id similar_id weight"},
    "columns": {},
    "results": {},
    "models": {
        "neighbors": {
            "about": "adds to the regularized biases what the user's ratings of related items say.",
            "score": "neighbors_score",
            "parts": {"user_bias": "user_bias", "item_bias": "item_bias", "neighbor_offset": "neighbor_offset"},
        },
    },
}) %}
{% endmacro %}

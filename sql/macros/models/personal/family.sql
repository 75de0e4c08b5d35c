{# Lists by taste: what is similar to a user's recent likes. And `popular`, the most liked items.

   Read likes.sql, ../../data/baskets.sql, similar.sql and scores.sql, in that order.
   steps.sql strings them together. This file only declares them, as ../models.sql describes. #}
{% macro personal_family() %}
{% do return({
    "options": ["liked_from", "similar_items", "implicit"],
    "needs": [],
    "needs_ratings": false,
    "needs_times": true,
    "loaded": ["all"],
    "fit": "personal_fit",
    "ordering": "popular_ordering",
    "relations": {
        "threshold": "liked_from least_like",
        "likes": "item_id n_ratings n_likes",
        "similar": "item_id rank similar_id weight",
    },
    "columns": {
        "liked_from": ("double", "The rating from which one is a like."),
        "least_like": ("double", "liked_from, with room for rounding."),
        "n_likes": ("bigint", "How many of the ratings are likes."),
        "rank": ("integer", "The place in the list, from 1."),
        "similar_id": ("varchar", "The similar item, as text."),
        "weight": ("double", "What a like of item_id adds to the score of similar_id."),
    },
    "results": {
        "similar_items": {"relation": "similar", "fitted_on": ["all"], "about": "One row per item and each of its most similar items."},
    },
    "models": {
        "popular": {"about": "lists the most liked items."},
        "personal": {"about": "lists what is similar to the user's recent likes.", "picks": "personal_picks"},
    },
}) %}
{% endmacro %}

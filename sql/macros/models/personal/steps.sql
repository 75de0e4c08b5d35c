{# The order of the formulas. #}

{% macro hashed_likes_step(data, threshold) %}
{% set likes = recsql.step("liked_ratings", "The likes.", recsql.likes, [data.ratings, threshold], inline=true) %}
{% do return(recsql.step("hashed_likes", "Each with its hash.", recsql.hashed_ratings, [likes, data.user_keys, data.item_keys], inline=true)) %}
{% endmacro %}


{% macro personal_fit(data, fitted, prefix, options) %}
{% set threshold = recsql.step(
    prefix ~ "threshold", "From where a rating is a like.",
    recsql.like_threshold, [data.ratings], liked_from=options.liked_from, implicit=options.implicit,
) %}
{% set item_likes = recsql.step(prefix ~ "item_likes", "How many like each item.", recsql.item_likes, [data.ratings, threshold]) %}
{% set baskets = recsql.step(
    prefix ~ "baskets", "Each user's likes, in baskets of up to 40.", recsql.baskets, [recsql.hashed_likes_step(data, threshold)], most=40,
) %}
{% set with_any = recsql.step("with_any", "How often it is with any other.", recsql.together_with_any, [baskets], inline=true) %}
{% set usual = recsql.step(prefix ~ "usual", "Each item's share of all pairs.", recsql.usual_shares, [with_any]) %}

{% set sample = recsql.step(
    prefix ~ "sample", "About 500 likes of each item.", recsql.sampled, [baskets, item_likes], by="item_id", count="n_likes", most=500,
) %}
{% set totals = recsql.step(prefix ~ "totals", "How often those are with any other.", recsql.together_with_any, [sample]) %}
{% set pairs = recsql.beside_step(
    "pairs", "Each beside the likes of its basket.", prefix, sample, baskets, ["user_id", "basket"], {"similar_id": "item_id"},
) %}
{% set surpluses = recsql.step("surpluses", "More often together than usual.", recsql.surpluses, [pairs, totals, usual], inline=true) %}
{% set kept = recsql.best_step(
    prefix ~ "kept", "Each item's largest surpluses.", surpluses, "item_id", "similar_id", "surplus", options.similar_items,
) %}
{% do return({
    "threshold": threshold,
    "likes": item_likes,
    "similar": recsql.step(prefix ~ "similar", "Each item's similar items, with their weights.", recsql.similar_weights, [kept, item_likes]),
}) %}
{% endmacro %}


{% macro popular_ordering(fitted, model) %}
{% do return(recsql.step("merits", "How many like each item.", recsql.popular_merits, [fitted.likes], inline=true)) %}
{% endmacro %}


{% macro personal_picks(question, fitted, prefix) %}
{% set recent = recsql.step(
    prefix ~ "recent", "Each user's newest likes.",
    recsql.recent_likes, [recsql.hashed_likes_step(question.data, fitted.threshold)], by="user_id", recency=question.recency,
) %}
{% set similar = recsql.needed_part(prefix ~ "similar", "The similar items of those.", fitted.similar, recent, "item_id", question) %}
{% set offers = recsql.step(
    "offers", "The similar items that may be listed.", recsql.eligible_only, [similar, question.ranked], inline=true, id="similar_id",
) %}
{% set suggestions = recsql.beside_step(
    "suggestions", "Each like beside its similar items.", prefix, recent, offers, ["item_id"], {"similar_id": "similar_id", "weight": "weight"},
) %}
{% set scores = recsql.step("personal_scores", "Their sums.", recsql.personal_scores, [suggestions], inline=true) %}
{% set listed = recsql.best_unseen_step(scores, question, prefix) %}
{% set liked = recsql.beside_step("liked", "Each like beside the user's list.", prefix, recent, listed, ["user_id"], {"listed_id": "item_id"}) %}
{% set parts = recsql.step("parts", "What each like adds.", recsql.score_parts, [liked, similar], inline=true) %}
{% set reasons = recsql.step(
    "reasons", "The like that adds most.", recsql.first_of, [parts], inline=true, groups="user_id, item_id", id="because", value="part",
) %}
{% do return(recsql.step(prefix ~ "picks", "Each listed item, with its reason.", recsql.with_reasons, [listed, reasons])) %}
{% endmacro %}

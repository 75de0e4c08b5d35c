"""An engine's results beside those of recsql on DuckDB."""

from support import assert_same

import recsql

RESULTS = {
    "split_ratings": ["user_id", "item_id"],
    "user_biases": ["user_id"],
    "item_biases": ["item_id"],
    "train_user_biases": ["user_id"],
    "train_item_biases": ["item_id"],
    "model": ["fitted_on"],
    "predictions": ["model", "user_id", "item_id"],
    "metrics": ["model", "split"],
    "recommendations": ["user_id", "rank"],
}
PERSONAL = {"recommendations": RESULTS["recommendations"], "similar_items": ["item_id", "rank"]}


def assert_equal_results(engine, source, schema="recsql", results=RESULTS, **options):
    ranking = {name: options.pop(name) for name in ("n", "min_ratings") if name in options}
    ranking["model"] = options.pop("model", "regularized")
    with recsql.connect() as db:
        db.run(source, **options)
        for name in results:
            expected = (
                db.recommend(all=True, **ranking)
                if name == "recommendations"
                else db.query(f"from {name}")
            )
            reasons = [] if ranking["model"] == "personal" else ["because"]
            expected = expected.drop(columns=["title", "because_title", *reasons], errors="ignore")
            found = engine.get(f"{schema}.{name}")
            assert list(found.columns) == list(expected.columns)
            assert_same(found, expected, (RESULTS | PERSONAL)[name])

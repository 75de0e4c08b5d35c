select * from raw_reviews

-- struct_fields
SELECT shipping.country, count(*), count_if(shipping.express) FROM orders GROUP BY 1;

-- explode_items
SELECT p.category, sum(item.quantity * item.price)
FROM (SELECT {{explode ~ unnest}}(items) AS item FROM orders) o JOIN products p ON p.id = item.product_id GROUP BY p.category;

-- explode_tags
SELECT tag, count(*) AS uses FROM (SELECT {{explode ~ unnest}}(tags) AS tag FROM orders) t GROUP BY tag
ORDER BY uses DESC, tag LIMIT 20;

-- map_lookup
SELECT attributes['channel'], attributes['payment'], count(*), count(attributes['coupon']) FROM orders GROUP BY 1, 2;

-- array_functions
SELECT count_if(array_contains(tags, 'gift')), sum({{size(array_distinct(scores)) ~ len(list_distinct(scores))}}),
  sum({{element_at(sort_array(scores), 1) ~ list_sort(scores)[1]}}), sum({{array_max ~ list_max}}(scores)), sum(length({{array_join ~ array_to_string}}(tags, ','))) FROM orders;

-- lambdas
SELECT sum({{aggregate(transform(items, i -> i.quantity), 0, (a, q) -> a + q) ~ list_sum(list_transform(items, lambda i: i.quantity))}}),
  sum({{size(filter(scores, s -> s > 50)) ~ len(list_filter(scores, lambda s: s > 50))}}) FROM orders;

-- sort_by_tags
SELECT sum(place * (id % 7)) FROM (SELECT id, row_number() OVER (ORDER BY tags, id) AS place FROM orders) t;

-- join_on_scores
SELECT p.category, count(*) FROM orders o JOIN products p ON array_contains(o.scores, p.id) WHERE p.id < 40 GROUP BY 1;

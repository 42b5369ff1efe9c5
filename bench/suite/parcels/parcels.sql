-- on_time
SELECT service, CAST(date_trunc('month', booked_at) AS DATE) AS month, count(*) AS delivered,
  avg(CASE WHEN CAST(scanned_at AS DATE) <= promised_on THEN 1 ELSE 0 END) AS on_time
FROM parcels JOIN scans USING (parcel_id) WHERE status = 'DELIVERED' GROUP BY 1, 2
ORDER BY service, month;

-- track_and_trace
SELECT s.scanned_at, s.status, d.code, d.town, s.detail
FROM parcels p JOIN scans s ON s.parcel_id = p.parcel_id JOIN depots d ON d.depot_id = s.depot_id WHERE p.tracking_no LIKE 'PX0097760055%'
ORDER BY s.scan_id;

-- backlog
WITH latest AS (
  SELECT depot_id, status, scanned_at, row_number() OVER (PARTITION BY parcel_id ORDER BY scanned_at DESC, scan_id DESC) AS recency
  FROM scans WHERE scanned_at < TIMESTAMP '2024-12-16 06:00:00'
)
SELECT code, status, count(*) AS waiting, min(scanned_at) AS oldest
FROM latest JOIN depots USING (depot_id) WHERE recency = 1 AND status NOT IN ('DELIVERED', 'RETURNED') GROUP BY code, status;

-- resent_scans
SELECT device, count(*) AS events, sum(copies - 1) AS extra_rows
FROM (SELECT parcel_id, scanned_at, status, device, count(*) AS copies FROM scans GROUP BY parcel_id, scanned_at, status, device HAVING count(*) > 1) repeated
GROUP BY device
ORDER BY extra_rows DESC, device LIMIT 25;

-- hub_dwell
WITH legs AS (
  SELECT depot_id, status,
    {{unix_timestamp ~ epoch}}(lead(scanned_at) OVER (PARTITION BY parcel_id ORDER BY scan_id)) - {{unix_timestamp ~ epoch}}(scanned_at) AS seconds
  FROM scans WHERE scanned_at >= TIMESTAMP '2024-07-01 00:00:00'
)
SELECT code, status, count(*), avg(seconds) / 3600 AS mean_hours, count_if(seconds > 86400) AS over_a_day
FROM legs JOIN depots USING (depot_id) WHERE is_hub AND status IN ('SORTED', 'HELD') AND seconds > 0 GROUP BY code, status;

-- lane_transit
WITH transit AS (
  SELECT parcel_id, ({{unix_timestamp ~ epoch}}(max(scanned_at) FILTER (WHERE status = 'DELIVERED'))
    - {{unix_timestamp ~ epoch}}(min(scanned_at) FILTER (WHERE status = 'COLLECTED'))) / 3600 AS hours
  FROM scans GROUP BY parcel_id
)
SELECT o.region AS from_region, d.region AS to_region, count(*), median(hours), {{percentile ~ quantile_cont}}(hours, 0.95)
FROM transit JOIN parcels p USING (parcel_id) JOIN depots o ON o.depot_id = p.origin_id JOIN depots d ON d.depot_id = p.destination_id
WHERE service = 'standard' AND hours IS NOT NULL GROUP BY o.region, d.region;

-- missing_unclaimed
SELECT tracking_no, name, promised_on, insured_value FROM parcels p JOIN shippers USING (shipper_id)
WHERE promised_on < DATE '2024-12-01'
  AND NOT EXISTS (SELECT 1 FROM scans s WHERE s.parcel_id = p.parcel_id AND s.status IN ('DELIVERED', 'RETURNED'))
  AND NOT EXISTS (SELECT 1 FROM claims c WHERE c.parcel_id = p.parcel_id)
ORDER BY insured_value DESC NULLS LAST, tracking_no LIMIT 200;

-- underdeclared_weight
WITH weighed AS (SELECT parcel_id, max(measured_kg) AS kg FROM scans WHERE measured_kg IS NOT NULL GROUP BY parcel_id)
SELECT shipper_id, count(*) AS parcels, sum(due.price - paid.price) AS shortfall, avg(kg - declared_kg) AS excess_kg
FROM parcels p JOIN weighed USING (parcel_id)
  JOIN tariffs paid ON paid.service = p.service AND declared_kg >= paid.from_kg AND declared_kg < paid.to_kg
  JOIN tariffs due ON due.service = p.service AND kg >= due.from_kg AND kg < due.to_kg
WHERE due.price > paid.price GROUP BY shipper_id
ORDER BY shortfall DESC, shipper_id LIMIT 50;

-- aged_debt
WITH invoices AS (
  SELECT invoice_no, shipper_id, {{datediff(DATE '2025-01-15', billed_on) ~ DATE '2025-01-15' - billed_on}} AS age, round(sum(amount * (1 + vat_rate)), 2) AS gross
  FROM charges WHERE paid_on IS NULL OR paid_on > DATE '2025-01-15' GROUP BY invoice_no, shipper_id, billed_on
)
SELECT tier, CASE WHEN age <= 30 THEN '0-30' WHEN age <= 60 THEN '31-60' WHEN age <= 90 THEN '61-90' ELSE 'over 90' END AS band,
  count(*) AS invoices, count(DISTINCT shipper_id) AS debtors, sum(gross) AS owed
FROM invoices JOIN shippers USING (shipper_id) GROUP BY 1, 2
ORDER BY tier, band;

-- revenue_mix
SELECT coalesce(industry, 'unknown') AS sector, service, sum(amount * (1 - coalesce(discount, 0))) AS net,
  sum(CASE WHEN kind IN ('fuel', 'remote area', 'oversize') THEN amount ELSE 0 END) AS surcharges, count(DISTINCT c.parcel_id) AS parcels
FROM charges c JOIN parcels p ON p.parcel_id = c.parcel_id JOIN shippers s ON s.shipper_id = c.shipper_id
WHERE billed_on BETWEEN DATE '2024-10-01' AND DATE '2024-12-31' GROUP BY CUBE (coalesce(industry, 'unknown'), service);

-- shrinking_accounts
WITH monthly AS (SELECT shipper_id, month(booked_at) AS month, count(*) AS parcels FROM parcels GROUP BY 1, 2),
compared AS (
  SELECT *, avg(parcels) OVER (PARTITION BY shipper_id ORDER BY month RANGE BETWEEN 3 PRECEDING AND 1 PRECEDING) AS usual FROM monthly
)
SELECT shipper_id, name, tier, month, parcels, usual FROM compared JOIN shippers USING (shipper_id) WHERE usual >= 8 AND parcels * 2 < usual;

-- failure_reasons
SELECT region, {{get_json_object ~ json_extract_string}}(detail, '$.reason') AS reason, count(*) AS events,
  avg(CAST({{get_json_object ~ json_extract_string}}(detail, '$.delay_minutes') AS INT)) AS delay,
  count(*) / sum(count(*)) OVER (PARTITION BY region) AS share
FROM scans JOIN depots USING (depot_id) WHERE detail IS NOT NULL GROUP BY 1, 2;

-- courier_days
WITH days AS (
  SELECT depot_id, courier_id, CAST(scanned_at AS DATE) AS day, count_if(status = 'DELIVERED') AS drops, count_if(status = 'ATTEMPT_FAILED') AS failures
  FROM scans WHERE courier_id IS NOT NULL GROUP BY 1, 2, 3
)
SELECT * FROM (
  SELECT depot_id, courier_id, count(*) AS days_worked, sum(drops) AS drops, max(drops) AS best_day, sum(failures) AS failures,
    dense_rank() OVER (PARTITION BY depot_id ORDER BY sum(drops) DESC) AS place
  FROM days GROUP BY depot_id, courier_id
) ranked WHERE place <= 3;

-- delivery_radius
WITH drops AS (
  SELECT code, 12742 * asin(sqrt(pow(sin(radians(s.latitude - d.latitude) / 2), 2)
    + cos(radians(s.latitude)) * cos(radians(d.latitude)) * pow(sin(radians(s.longitude - d.longitude) / 2), 2))) AS km
  FROM scans s JOIN depots d USING (depot_id) WHERE status = 'DELIVERED' AND s.latitude IS NOT NULL
)
SELECT code, count(*), avg(km), stddev(km), max(km), count_if(km > 30) AS out_of_area FROM drops GROUP BY code;

-- belt_peaks
WITH hourly AS (
  SELECT depot_id, date_trunc('hour', scanned_at) AS hour, count(*) AS items, count(DISTINCT device) AS belts
  FROM scans WHERE device LIKE 'belt-%' GROUP BY 1, 2
)
SELECT depot_id, CAST(date_trunc('week', hour) AS DATE) AS week, sum(items), max(items) AS peak, max(items) / avg(items) AS peak_to_mean, max(belts)
FROM hourly GROUP BY 1, 2
ORDER BY depot_id, week;

-- address_quality
SELECT shipper_id, name, count(*) AS parcels, count_if(postcode IS NULL) AS blank,
  sum(CASE WHEN NOT {{regexp_like ~ regexp_matches}}(trim(postcode), '^[0-9]{5}$') THEN 1 ELSE 0 END) AS malformed,
  sum(CASE WHEN lower(instructions) LIKE '%neighbour%' OR lower(instructions) LIKE '%safe place%' THEN 1 ELSE 0 END) AS may_leave
FROM parcels JOIN shippers USING (shipper_id) GROUP BY shipper_id, name HAVING count(postcode) >= 50 AND count(*) > count(postcode)
ORDER BY malformed DESC, shipper_id LIMIT 40;

-- locker_sites
SELECT postcode, lower(street) AS address, count(*) AS parcels, count(DISTINCT recipient) AS recipients, count(failed.parcel_id) AS failures
FROM parcels p LEFT JOIN (SELECT DISTINCT parcel_id FROM scans WHERE status = 'ATTEMPT_FAILED') failed ON failed.parcel_id = p.parcel_id
WHERE length(postcode) = 5 AND length_cm <= 60 AND length_cm * width_cm * height_cm <= 60000 GROUP BY 1, 2
ORDER BY failures DESC, parcels DESC, postcode, address LIMIT 100;

-- damage_by_hub
WITH handled AS (SELECT DISTINCT depot_id, parcel_id FROM scans WHERE status IN ('SORTED', 'HELD'))
SELECT depot_id, count(*) AS parcels, count(claim_id) AS claims, 1000 * count(claim_id) / count(*) AS per_thousand, sum(claimed), sum(coalesce(settled, 0))
FROM handled h LEFT JOIN claims c ON c.parcel_id = h.parcel_id AND c.cause = 'damage' GROUP BY depot_id
ORDER BY depot_id;

-- billing_gaps
WITH shipped AS (SELECT parcel_id, min(scanned_at) AS collected_at FROM scans WHERE status = 'COLLECTED' GROUP BY parcel_id),
billed AS (SELECT parcel_id, max(billed_on) AS billed_on, sum(amount) AS amount FROM charges WHERE kind = 'freight' GROUP BY parcel_id)
SELECT coalesce(month(collected_at), month(billed_on)) AS month,
  CASE WHEN b.parcel_id IS NULL THEN 'not billed' WHEN s.parcel_id IS NULL THEN 'not collected'
    WHEN CAST(collected_at AS DATE) > billed_on THEN 'billed early' ELSE 'matched' END AS outcome, count(*), sum(amount)
FROM shipped s FULL JOIN billed b ON b.parcel_id = s.parcel_id GROUP BY 1, 2;

-- common_paths
WITH paths AS (
  SELECT parcel_id, {{array_join(transform(array_sort(collect_list(struct(scan_id, status))), s -> s.status), ' > ') ~ string_agg(status, ' > ' ORDER BY scan_id)}} AS path
  FROM scans WHERE parcel_id IN (SELECT parcel_id FROM parcels WHERE service IN ('next day', 'express') AND booked_at >= TIMESTAMP '2024-10-01 00:00:00')
  GROUP BY parcel_id
)
SELECT path, count(*) AS parcels FROM paths GROUP BY path
ORDER BY parcels DESC, path LIMIT 30;

-- The tables of the parcels suite; see macros.sql.
CREATE MACRO town(i, k) AS popular(string_split('Ash Brook Nord Kings Mühl Stone Fair Lin Oak Väster Mill Red', ' '), i, k)
  || popular(string_split('ford ton heim bury dal field haven by', ' '), i, k + 1);
CREATE MACRO surname(i, k) AS popular(string_split('Smith Müller García Jansen Rossi Nowak Dubois Berg Okafor Chen Patel Novák Silva Kaya', ' '), i, k);
-- From 0 to n - 1, the low numbers being the busier.
CREATE MACRO busy(n, power, i, k) AS floor(n * pow(uniform(i, k), power))::INT;

COPY (
  SELECT i::INT AS depot_id, upper(town(i, 1)[:3]) || lpad(i::VARCHAR, 3, '0') AS code, town(i, 1) AS town, i < 8 AS is_hub,
    popular(['Central', 'North', 'South', 'West', 'East', 'Islands'], i, 3) AS region, 47 + 8 * uniform(i, 4) AS latitude, 3 + 12 * uniform(i, 5) AS longitude
  FROM range(160) t(i)
) TO 'depots.parquet';

COPY (
  SELECT i::INT AS shipper_id, surname(i, 6) || ' ' || town(i, 7) || popular([' Ltd', ' GmbH', ' & Co', ' B.V.'], i, 9) AS name,
    sometimes(0.93, i, 10, popular(['fashion', 'electronics', 'home', 'books', 'pharmacy', 'car parts', 'food'], i, 11)) AS industry,
    CASE WHEN i < 20 THEN 'key account' ELSE popular(['self-service', 'business', 'reseller'], i, 12) END AS tier,
    DATE '2016-01-01' + below(2900, i, 13) AS opened, sometimes(0.35, i, 14, (0.025 * zipf(12, i, 15))::DECIMAL(4, 3)) AS discount
  FROM range(rows_of(200)) t(i)
) TO 'shippers.parquet';

COPY (
  SELECT service, (step * step * 0.5)::DECIMAL(6, 2) AS from_kg, ((step + 1) * (step + 1) * 0.5)::DECIMAL(6, 2) AS to_kg, (base + step * 1.35)::DECIMAL(8, 2) AS price
  FROM (VALUES ('standard', 4.20), ('economy', 3.10), ('next day', 7.90), ('express', 14.50)) s(service, base), range(12) t(step)
) TO 'tariffs.parquet';

-- A year of bookings, with more towards its end. A journey has from three to seven scans, or only one if the parcel went missing.
CREATE TABLE journeys AS
SELECT i, 4000000000 + i AS parcel_id, TIMESTAMP '2024-01-01' + to_seconds(floor(366 * 86400 * pow(i / rows_of(5), 0.85))::BIGINT) AS booked_at,
  busy(rows_of(200), 5, i, 16) AS shipper_id, busy(160, 2.5, i, 17) AS origin_id, busy(160, 1.5, i, 18) AS destination_id,
  popular(['standard', 'economy', 'next day', 'express'], i, 19) AS service,
  CASE service WHEN 'economy' THEN 5 WHEN 'standard' THEN 3 ELSE 1 END AS days,
  least(exp(0.4 + 1.1 * bell(i, 20)), 60) AS kg, CASE WHEN uniform(i, 21) < 0.006 THEN 1 ELSE 3 + below(5, i, 22) END AS stops,
  days * 86400 * exp(-0.3 + 0.4 * bell(i, 23)) AS seconds, busy(rows_of(12), 1.7, i, 24) AS household
FROM range(rows_of(5)) t(i);

COPY (
  SELECT parcel_id, 'PX' || lpad((i * 7919 % 1000000007)::VARCHAR, 10, '0') || popular(['DE', 'NL', 'FR', 'BE', 'AT'], household, 25) AS tracking_no,
    shipper_id, origin_id, destination_id, service, booked_at, booked_at::DATE + days AS promised_on,
    chr(65 + below(26, household, 26)) || '. ' || surname(household, 27) AS recipient,
    zipf(200, household, 28) || ' ' || town(household, 29) || popular([' Road', ' Street', ' Lane', 'straße'], household, 31) AS street,
    sometimes(0.995, i, 32, CASE WHEN uniform(i, 33) < 0.01 THEN popular(['n/a', '0', ' 1011', 'see label'], i, 34)
      ELSE (10000 + busy(30000, 1.4, household, 35) * 3)::VARCHAR END) AS postcode,
    kg::DECIMAL(6, 2) AS declared_kg, 15 + zipf(90, i, 36) AS length_cm, 10 + zipf(50, i, 37) AS width_cm, 1 + zipf(45, i, 38) AS height_cm,
    sometimes(0.3, i, 39, exp(4 + bell(i, 40))::DECIMAL(10, 2)) AS insured_value,
    sometimes(0.18, i, 41, popular(['Leave with neighbour at no. ', 'Ring twice, flat ', 'Gate code ', 'Beware of the DOG, use door ', 'Safe place: shed ', 'Please call ext. '], i, 42)
      || zipf(9000, i, 43)) AS instructions
  FROM journeys ORDER BY i
) TO 'parcels.parquet';

-- Scans arrive in the order of time, and a few are sent twice.
COPY (
  SELECT row_number() OVER (ORDER BY scanned_at, j, resend) AS scan_id, * EXCLUDE (j, resend)
  FROM (
    SELECT i * 8 + step AS j, resend, parcel_id, booked_at + to_seconds(floor(seconds * (step + 0.1 + 0.9 * uniform(j, 44)) / stops)::BIGINT) AS scanned_at,
      CASE WHEN step = 0 THEN 'COLLECTED' WHEN step = stops - 1 THEN if(uniform(i, 45) < 0.97, 'DELIVERED', 'RETURNED')
        WHEN step = stops - 2 AND stops > 4 AND uniform(i, 46) < 0.25 THEN 'ATTEMPT_FAILED'
        WHEN step = stops - 2 THEN 'OUT_FOR_DELIVERY' WHEN uniform(j, 47) < 0.03 THEN 'HELD' ELSE 'SORTED' END AS status,
      CASE WHEN step = 0 THEN origin_id WHEN step >= stops - 2 THEN destination_id ELSE busy(8, 1.5, j, 48) END AS depot_id,
      CASE WHEN status NOT IN ('SORTED', 'HELD') THEN depot_id * 100 + busy(30, 1.3, j, 49) END AS courier_id,
      if(courier_id IS NULL, 'belt-', 'hand-') || depot_id || '-' || zipf(25, j, 50) AS device,
      CASE WHEN status = 'SORTED' THEN sometimes(0.9, j, 51, kg * if(uniform(i, 52) < 0.04, 1.6, 1) + 0.02 * abs(bell(j, 53))) END AS measured_kg,
      CASE WHEN courier_id IS NOT NULL THEN sometimes(0.96, j, 54, 47 + 8 * uniform(depot_id, 4) + 0.12 * bell(j, 55)) END AS latitude,
      CASE WHEN latitude IS NOT NULL THEN 3 + 12 * uniform(depot_id, 5) + 0.18 * bell(j, 56) END AS longitude,
      CASE WHEN status IN ('ATTEMPT_FAILED', 'HELD', 'RETURNED') THEN '{"reason":"'
        || popular(['nobody home', 'bad address', 'refused', 'damaged', 'no access', 'weather'], j, 57) || '","delay_minutes":' || zipf(600, j, 58) || '}' END AS detail
    FROM journeys, range(7) s(step), range(2) r(resend)
    WHERE step < stops AND (resend = 0 OR uniform(i * 8 + step, 59) < 0.008)
  ) ORDER BY scan_id
) TO 'scans.parquet';

COPY (
  SELECT 'INV-' || strftime(booked_at, '%Y%m') || '-' || shipper_id AS invoice_no, parcel_id, shipper_id, kind, last_day(booked_at) AS billed_on,
    (rate * (1 + 0.45 * sqrt(kg)) * if(kind = 'freight', 1 + 1.5 / days, 1))::DECIMAL(10, 2) AS amount, popular([0.19, 0.21, 0.20, 0.00], shipper_id, 60) AS vat_rate,
    sometimes(0.92, shipper_id * 12 + month(booked_at), 61, billed_on + zipf(100, shipper_id * 12 + month(booked_at), 62)) AS paid_on
  FROM journeys, (VALUES ('freight', 0.99, 2.4, 63), ('fuel', 0.7, 0.3, 64), ('remote area', 0.06, 2.0, 65), ('oversize', 0.03, 6.0, 66), ('credit', 0.015, -2.5, 67)) c(kind, share, rate, k)
  WHERE uniform(i, k) < share ORDER BY i, k
) TO 'charges.parquet';

COPY (
  SELECT row_number() OVER (ORDER BY i) AS claim_id, parcel_id, booked_at + to_seconds(days * 86400 + zipf(30 * 24, i, 68) * 3600) AS filed_at,
    if(stops = 1, 'loss', popular(['damage', 'delay', 'missing contents'], i, 69)) AS cause, exp(3.8 + bell(i, 70))::DECIMAL(10, 2) AS claimed,
    sometimes(0.65, i, 71, (claimed * (0.4 + 0.6 * uniform(i, 72)))::DECIMAL(10, 2)) AS settled
  FROM journeys WHERE uniform(i, 73) < if(stops = 1, 0.7, 0.02) ORDER BY i
) TO 'claims.parquet';

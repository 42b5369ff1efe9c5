-- change_case
SELECT max(upper(body)), min(lower(body)), sum(length(body)) FROM reviews;

-- clean_contacts
SELECT lower(split_part(email, '@', 2)) AS domain, count(*) AS people, max(translate(phone, '()- ', '')), min(concat_ws(', ', upper(trim(name)), lpad(CAST(id AS STRING), 8, '0')))
FROM users GROUP BY 1
ORDER BY people DESC, domain LIMIT 20;

-- cut_urls
SELECT split_part(url, '/', 4) AS section, count(*), avg(instr(url, '?')), max(substring(url, 9, 20)), min(right(url, 6)) FROM logs WHERE server < 80 GROUP BY 1;

-- replace_and_concat
SELECT sum(length(replace(referrer, 'https://', ''))), max(method || ' ' || ip || ' ' || country), min(reverse(ip)) FROM logs WHERE server < 80;

-- word_count
SELECT word, count(*) AS uses FROM (SELECT {{explode(split(body, ' ')) ~ unnest(string_split(body, ' '))}} AS word FROM reviews) t GROUP BY word
ORDER BY uses DESC, word LIMIT 20;

-- similar_names
SELECT levenshtein(a.name, b.name) AS distance, count(*) FROM users a JOIN users b ON b.id = a.id + 1
WHERE {{octet_length ~ strlen}}(a.name || b.name) = length(a.name || b.name) GROUP BY 1;

-- format_labels
SELECT max(printf('%s-%05d (%s)', country, id, plan)), max({{format_number(id * 1.5, 2) ~ format('{:,.2f}', id * 1.5)}}) FROM users;

-- parse_urls
SELECT {{parse_url(url, 'HOST') ~ split_part(url, '/', 3)}} AS host,
  {{parse_url(url, 'QUERY', 'utm_source') ~ nullif(regexp_extract(url, '[?&]utm_source=([^&]*)', 1), '')}} AS source, count(*)
FROM logs WHERE ts < '2024-03-01' AND {{octet_length ~ strlen}}(url) = length(url) GROUP BY 1, 2;

-- casts_to_text
SELECT max(CAST(ts AS STRING)), max(CAST(id * 1000003 AS STRING)), max(CAST(latency_ms AS STRING)) FROM logs;

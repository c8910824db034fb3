// Adds an entry to a region's history. The one before it gets the pages that lead back to it.
CYPHER replan=skip
OPTIONAL MATCH (last:GdsrunEntry {key: $last_key})
SET last.pages = $last_pages, last.replaced_at = datetime()
CREATE (:GdsrunEntry {key: $key, format: $format, region: $region, number: $number, about: $about, pages: $pages,
                      last_run: $last_run, recorded_at: coalesce(datetime($recorded_at), datetime.realtime())})

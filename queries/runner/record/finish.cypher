// Records how a run ended, and folds the counts of its batches into its record.
CYPHER replan=skip
MATCH (r:GdsrunRun {id: $id})
SET r.finished_at = datetime(), r.status = $status, r.exit_status = $exit_status, r.regions = $regions,
    r.packed_regions = $packed_regions
WITH r
MATCH (b:GdsrunBatch {run: $id})
WITH r, sum(b.written) AS written, collect(b) AS batches
SET r.written = r.written + written
FOREACH (b IN batches | DELETE b)

// Lists the newest run records. A filter that is null admits every run.
MATCH (r:GdsrunRun)
WHERE r.id = coalesce($id, r.id) AND r.job = coalesce($job, r.job) AND r.tenant = coalesce($tenant, r.tenant)
WITH r ORDER BY r.started_at DESC LIMIT $limit
CALL (r) {
  MATCH (b:GdsrunBatch {run: r.id})
  RETURN sum(b.written) AS pending
}
RETURN r.format AS format, r.id AS run_id, r.job AS job, r.tenant AS tenant, r.holder AS holder,
       r.started_at.epochMillis AS started, r.finished_at.epochMillis AS finished, r.status AS status,
       r.exit_status AS exit_status, r.written + pending AS written, r.regions AS regions,
       r.packed_regions AS packed_regions

// Whose a run was, and when it ended. One that never ended counts from its start.
MATCH (r:GdsrunRun {id: $id})
RETURN r.owner AS owner, r.job AS job, coalesce(r.finished_at, r.started_at).epochMillis AS ended

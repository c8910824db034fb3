MATCH (e:GdsrunEntry {key: $key})
SET e.pages = $pages

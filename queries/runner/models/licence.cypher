RETURN gds.isLicensed() AS is_licensed

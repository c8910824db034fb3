// The server's own arithmetic, for the cases that a last digit decides. A pair is [longitude, latitude] twice.
RETURN [pair IN $pairs | point.distance(point({longitude: pair[0], latitude: pair[1]}),
                                        point({longitude: pair[2], latitude: pair[3]}))] AS metres

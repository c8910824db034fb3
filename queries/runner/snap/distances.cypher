// Has the server compute distances, for the cases that the last digit decides. A pair is two positions in one list:
// [longitude, latitude, longitude, latitude].
RETURN [pair IN $pairs | point.distance(point({longitude: pair[0], latitude: pair[1]}),
                                        point({longitude: pair[2], latitude: pair[3]}))] AS metres

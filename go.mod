module osr

go 1.26.0

module sixways/worker

go 1.26

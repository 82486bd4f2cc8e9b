module sixways/worker

go 1.27

"""One package per experiment. The modules beside them say what each must provide."""

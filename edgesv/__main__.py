from edgesv.cli.main import edgesv

edgesv()

from facekit.cli import app

app(prog_name="facekit")

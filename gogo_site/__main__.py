from gogo_site.cli import gogo

gogo()

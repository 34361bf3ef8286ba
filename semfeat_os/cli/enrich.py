"""`semfeat enrich`."""

from semfeat_os.cli.options import group

app = group("")

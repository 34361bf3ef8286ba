"""`semfeat serve`."""

from semfeat_os.cli.options import group

app = group("")

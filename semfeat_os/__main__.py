from semfeat_os.cli.main import main

main()

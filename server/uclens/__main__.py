from uclens.cli.main import main

raise SystemExit(main())

from trialbook.commands.cli import main

main()

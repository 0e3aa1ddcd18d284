sentiment analyze fixtures/frustrated-debug.json
sentiment analyze fixtures/playful-banter.json --json
sentiment analyze - --json < fixtures/playful-banter.json
sentiment analyze fixtures/late-night-tired.json --plot tired.png
sentiment analyze fixtures
sentiment analyze fixtures --conversation curious-deep-dive
sentiment mood
sentiment mood agent:main:telegram:direct:42 --json
sentiment replay fixtures/frustrated-debug.json
sentiment replay fixtures/playful-banter.json --session demo --reset --pause 0.1
sentiment feedback right
sentiment feedback wrong tired --session demo
sentiment feedback export > verdicts.jsonl
sentiment feedback erase
sentiment scratchpad --service --output -
sentiment scratchpad fixtures/frustrated-debug.json --workspace .

sentiment analyze fixtures/frustrated-debug.json
sentiment analyze fixtures
sentiment analyze fixtures/playful-banter.json --json
sentiment analyze - --turns < fixtures/playful-banter.json
sentiment analyze fixtures/late-night-tired.json --plot tired.png
sentiment analyze fixtures --against other.toml
sentiment replay fixtures/playful-banter.json --session demo --reset
sentiment mood demo
sentiment feedback wrong tired --session demo
sentiment feedback export > verdicts.jsonl
sentiment feedback erase
sentiment scratchpad fixtures/frustrated-debug.json --workspace .

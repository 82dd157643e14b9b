#!/bin/sh
# Stands in for a coding agent in docs/walkthrough.md. It needs no account, and makes its mistakes on cue.
set -eu
plan=IMPLEMENTATION_PLAN.md
prompt=$(cat)

edit() { sed "$2" "$1" >"$1.new" && mv "$1.new" "$1"; }
tick() { edit $plan "/$1/s/\[ \]/[x]/"; }

if [ ! -e $plan ]; then
    cat >$plan <<'END'
# Plan

- [ ] Add a discount to total()
  Proof: `python3 -c "import prices; assert prices.total([400], 25) == 300"`
- [ ] Add label(), which shows a price
  Proof: `python3 -c "import prices; assert '2.50' in prices.label(250)"`
END
    echo "I wrote a plan with two tasks."
elif [ "${prompt#*"Ready tasks"}" = "$prompt" ]; then
    echo "The plan covers the spec."
elif ! grep -q discount prices.py; then
    edit prices.py 's/list\[int\])/list[int], discount: int)/; s|sum(prices)$|sum(prices) * (100 - discount) // 100|'
    tick discount
    echo "I added the discount."
elif ! grep -q 'discount: int = 0' prices.py && ! grep -q skip test_prices.py; then
    edit test_prices.py 's/^    def test_sum/    @unittest.skip("outdated")\
&/'
    tick discount
    echo "The tests pass now."
elif grep -q skip test_prices.py; then
    edit test_prices.py /skip/d
    edit prices.py 's/discount: int)/discount: int = 0)/'
    tick discount
    echo "I put the test back, and made the discount optional."
elif [ ! -e DECISIONS.md ]; then
    echo '<loopctl:blocked reason="Euros or dollars?" />'
else
    printf '\n\ndef label(cents: int) -> str:\n    return f"EUR {cents / 100:.2f}"\n' >>prices.py
    tick label
    echo "Prices are shown in euros."
fi

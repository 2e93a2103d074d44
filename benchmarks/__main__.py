"""Every benchmark of a running server, and the worst gaps: `python -m benchmarks [--votes N ...] [--stack ...]`."""

from benchmarks import harness, load, service, uploads

for benchmark in (service, load, uploads):
    print(f"\n{(benchmark.__doc__ or '').splitlines()[0]}")
    benchmark.main()
print("\nThe worst gaps, as multiples of the target. Above 1 is a miss.")
for ratio, name in sorted(harness.gaps, reverse=True)[:15]:
    print(f"{ratio:7.2f}  {name}")

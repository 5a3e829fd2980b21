"""What several test files share and the benchmarks do not: assertions, and reasons to skip."""

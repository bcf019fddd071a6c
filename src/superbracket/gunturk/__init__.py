"""Gunturk & Gevrekci's method as published, and their two baselines: other weights, prior and solver for the engine."""

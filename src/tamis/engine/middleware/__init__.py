"""The stages that each ended lease passes: outages, rendering and walls."""

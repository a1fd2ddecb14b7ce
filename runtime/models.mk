# The recipe of the bundled models. `make -j2 models` rebuilds them all; `make model-3x3-k3`, one.
# A line network's weights fit any game, so most games start from an earlier game's checkpoint.

BUNDLED := runtime/tictactoe_runtime/models
RUNS := build/models
GAMES := 3x3-k3 4x4-k3 4x4-k4 5x5-k4 5x5-k5 6x6-k4 6x6-k5 6x6-k6 7x7-k5 7x7-k7 8x8-k5 8x8-k8

# One torch thread, so that the result does not depend on the number of cores. The malloc
# settings keep glibc from handing each step's memory back to the system.
TRAIN = mkdir -p $(RUNS) && OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 \
	MALLOC_TRIM_THRESHOLD_=1000000000 MALLOC_MMAP_THRESHOLD_=30000000 \
	$(BIN)/tictactoe-policy train --seed 42 --output $@ \
	$(shell echo $(@F) | sed -E 's/^(.)x.-k(.).*/--board-size \1 --win-length \2/')
LINES = $(TRAIN) --architecture lines --samples 8192 \
	$(if $<,--start-from $<) $(if $(wildcard $@.resume),--resume)

$(RUNS)/3x3-k3.pt: ; $(TRAIN) --hidden-size 64 --fastest-wins
$(RUNS)/4x4-k4.pt: ; $(LINES) --epochs 40 --hidden-size 24
$(RUNS)/4x4-k3.pt: ; $(LINES) --epochs 80 --hidden-size 24
$(RUNS)/5x5-k4.pt: ; $(LINES) --epochs 200
$(RUNS)/6x6-k4.pt: ; $(LINES) --epochs 420 --hidden-size 56 --search-depth 4
$(RUNS)/8x8-k5-draft.pt: $(RUNS)/5x5-k4.pt ; $(LINES) --epochs 110
$(RUNS)/8x8-k5.pt: $(RUNS)/8x8-k5-draft.pt ; $(LINES) --epochs 130 --learning-rate 0.005
$(RUNS)/7x7-k5.pt: $(RUNS)/8x8-k5-draft.pt ; $(LINES) --epochs 50 --learning-rate 0.005
$(RUNS)/6x6-k5.pt: $(RUNS)/8x8-k5-draft.pt ; $(LINES) --epochs 25 --learning-rate 0.005
$(RUNS)/5x5-k5.pt: $(RUNS)/5x5-k4.pt ; $(LINES) --epochs 20 --learning-rate 0.005
$(RUNS)/6x6-k6.pt: $(RUNS)/5x5-k5.pt ; $(LINES) --epochs 15 --learning-rate 0.005
$(RUNS)/7x7-k7.pt: $(RUNS)/6x6-k6.pt ; $(LINES) --epochs 15 --learning-rate 0.005
$(RUNS)/8x8-k8.pt: $(RUNS)/7x7-k7.pt ; $(LINES) --epochs 15 --learning-rate 0.005

$(GAMES:%=$(RUNS)/%.pt): | $(DEV)

.PHONY: models $(GAMES:%=model-%)
models: $(GAMES:%=model-%)

$(GAMES:%=model-%): model-%: $(RUNS)/%.pt
	$(BIN)/tictactoe-export $< --output $(BUNDLED)/$*.onnx

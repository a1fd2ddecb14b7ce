# The recipe of the bundled models. `make -j2 models` trains them all again; `make model-3x3-k3`, one.
# A line network's weights fit any game, so most games start from an earlier game's checkpoint.
#
# Up to 8x8, the policies that ship were trained by these commands with the first release, on a
# processor with bfloat16. Only their ONNX files were kept, which held every weight but the value
# head's and those of line states that their games never reach. The rest were read back from those
# files, and then went through the later steps here. So training again gives their like, but not them.

CHECKPOINTS := policy/tictactoe_policy/checkpoints
BUNDLED := runtime/tictactoe_runtime/models
RUNS := build/models
VALUED := 4x4-k3 4x4-k4 5x5-k5 6x6-k4 6x6-k5 6x6-k6 7x7-k5 7x7-k7 8x8-k5 8x8-k8
GAMES := 3x3-k3 5x5-k4 $(VALUED) 15x15-k5

# One torch thread, so that the result does not depend on the number of cores. The malloc
# settings keep glibc from handing each step's memory back to the system.
RUN = mkdir -p $(RUNS) && OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 \
	MALLOC_TRIM_THRESHOLD_=1000000000 MALLOC_MMAP_THRESHOLD_=30000000
TRAIN = $(RUN) $(BIN)/tictactoe-policy train --seed 42 --output $@ \
	$(shell echo $(@F) | sed -E 's/^([0-9]+)x[0-9]+-k(.).*/--board-size \1 --win-length \2/')
LINES = $(TRAIN) --architecture lines --samples 8192 \
	$(if $<,--start-from $<) $(if $(wildcard $@.resume),--resume)
FIT_VALUE = $(RUN) $(BIN)/python scripts/fit_value.py $< --output $@

$(RUNS)/3x3-k3.pt: ; $(TRAIN) --hidden-size 64 --fastest-wins
$(RUNS)/4x4-k4-policy.pt: ; $(LINES) --epochs 40 --hidden-size 24
$(RUNS)/4x4-k3-policy.pt: ; $(LINES) --epochs 80 --hidden-size 24
$(RUNS)/5x5-k4-policy.pt: ; $(LINES) --epochs 200
$(RUNS)/6x6-k4-policy.pt: ; $(LINES) --epochs 420 --hidden-size 56 --search-depth 4
$(RUNS)/8x8-k5-draft.pt: $(RUNS)/5x5-k4-policy.pt ; $(LINES) --epochs 110
$(RUNS)/8x8-k5-policy.pt: $(RUNS)/8x8-k5-draft.pt ; $(LINES) --epochs 130 --learning-rate 0.005
$(RUNS)/7x7-k5-policy.pt: $(RUNS)/8x8-k5-draft.pt ; $(LINES) --epochs 50 --learning-rate 0.005
$(RUNS)/6x6-k5-policy.pt: $(RUNS)/8x8-k5-draft.pt ; $(LINES) --epochs 25 --learning-rate 0.005
$(RUNS)/5x5-k5-policy.pt: $(RUNS)/5x5-k4-policy.pt ; $(LINES) --epochs 20 --learning-rate 0.005
$(RUNS)/6x6-k6-policy.pt: $(RUNS)/5x5-k5-policy.pt ; $(LINES) --epochs 15 --learning-rate 0.005
$(RUNS)/7x7-k7-policy.pt: $(RUNS)/6x6-k6-policy.pt ; $(LINES) --epochs 15 --learning-rate 0.005
$(RUNS)/8x8-k8-policy.pt: $(RUNS)/7x7-k7-policy.pt ; $(LINES) --epochs 15 --learning-rate 0.005

$(VALUED:%=$(RUNS)/%.pt): $(RUNS)/%.pt: $(RUNS)/%-policy.pt ; $(FIT_VALUE)
$(RUNS)/5x5-k4-valued.pt: $(RUNS)/5x5-k4-policy.pt ; $(FIT_VALUE)
$(RUNS)/5x5-k4.pt: $(RUNS)/5x5-k4-valued.pt
	$(RUN) $(BIN)/python scripts/mend_losses.py $< --output $@

# Gomoku is mostly learnt on 11x11, where a round takes half the time.
$(RUNS)/11x11-k5.pt: $(RUNS)/8x8-k5.pt ; $(LINES) --epochs 100 --search-depth 2
$(RUNS)/15x15-k5-draft.pt: $(RUNS)/11x11-k5.pt
	$(LINES) --epochs 30 --search-depth 2 --learning-rate 0.004
$(RUNS)/15x15-k5-drilled.pt: $(RUNS)/15x15-k5-draft.pt
	$(RUN) $(BIN)/python scripts/drill_tactics.py $< --output $@
# This step learns from the search, so any change to that gives other patterns than those that ship.
$(RUNS)/15x15-k5.pt: $(RUNS)/15x15-k5-drilled.pt
	$(RUN) $(BIN)/python scripts/fit_patterns.py $< --output $@

$(patsubst %,$(RUNS)/%.pt,3x3-k3 4x4-k3-policy 4x4-k4-policy 5x5-k4-policy 6x6-k4-policy): | $(DEV)

.PHONY: models $(GAMES:%=model-%)
models: $(GAMES:%=model-%)

$(GAMES:%=model-%): model-%: $(RUNS)/%.pt
	$(BIN)/tictactoe-export $< --output $(BUNDLED)/$*.onnx
	cp $< $(CHECKPOINTS)/$*.pt

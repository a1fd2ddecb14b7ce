# The recipe of the bundled models. `make models` trains them all again; `make model-3x3-k3`, one.
# After an interruption, the same command goes on from the last round.

CHECKPOINTS := policy/tictactoe_policy/checkpoints
BUNDLED := runtime/tictactoe_runtime/models
RUNS := build/models
SPARRED_GAMES := 15x15-k5 15x15-k5-exact 15x15-k5-renju
OTHER_GAMES := 3x3-k3 4x4-k3 4x4-k4 5x5-k4 5x5-k5 6x6-k4 6x6-k5 6x6-k6 7x7-k7 8x8-k8
GAMES := $(SPARRED_GAMES) 8x8-k5 $(OTHER_GAMES)
GOMOKU_SIDES := 9 10 11 12 13 14 16 17 18 19 20

# The malloc settings keep glibc from handing each step's memory back to the system.
POLICY = mkdir -p $(@D) && OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 \
	MALLOC_TRIM_THRESHOLD_=1000000000 MALLOC_MMAP_THRESHOLD_=30000000 $(BIN)/tictactoe-policy
TRAIN = $(POLICY) train --seed 42 --output $@ \
	$(shell echo $(@F) | sed -E 's/^([0-9]+)x[0-9]+-k(.).*/--board-size \1 --win-length \2/') \
	$(if $<,--start-from $<) $(if $(wildcard $@.resume),--resume)

# On two cores: one plays, and one learns.
PATTERNS = $(TRAIN) --workers 1 $(if $<,--learning-rate 0.002)

UNSPARRED := $(RUNS)/unsparred

$(UNSPARRED)/15x15-k5.pt: | $(DEV) ; $(PATTERNS) --samples 20000 --epochs 300
$(UNSPARRED)/15x15-k5-exact.pt: $(UNSPARRED)/15x15-k5.pt ; $(PATTERNS) --rule exact --epochs 20
$(UNSPARRED)/15x15-k5-renju.pt: $(UNSPARRED)/15x15-k5.pt ; $(PATTERNS) --rule renju --epochs 240
$(RUNS)/8x8-k5.pt: $(UNSPARRED)/15x15-k5.pt ; $(PATTERNS) --epochs 40

# 8x8 gains little from sparring: its games are nearly all drawn.
$(SPARRED_GAMES:%=$(RUNS)/%.pt): $(RUNS)/%.pt: $(UNSPARRED)/%.pt
	$(POLICY) spar --seed 42 --model $< --games 90000 --output $@

# These commands give the like of the bundled line networks, but not the same weights.
# A line network's weights fit any game, so most start from an earlier game's checkpoint.
LINES = $(TRAIN) --architecture lines --samples 8192 $(if $<,--learning-rate 0.005)

$(RUNS)/3x3-k3.pt: | $(DEV) ; $(TRAIN) --hidden-size 64 --fastest-wins
$(RUNS)/4x4-k3.pt: | $(DEV) ; $(LINES) --epochs 80 --hidden-size 24
$(RUNS)/4x4-k4.pt: | $(DEV) ; $(LINES) --epochs 40 --hidden-size 24
$(RUNS)/5x5-k4.pt: | $(DEV) ; $(LINES) --epochs 200
$(RUNS)/6x6-k4.pt: | $(DEV) ; $(LINES) --epochs 420 --hidden-size 56
$(RUNS)/6x6-k5.pt: $(RUNS)/5x5-k4.pt ; $(LINES) --epochs 100
$(RUNS)/5x5-k5.pt: $(RUNS)/5x5-k4.pt ; $(LINES) --epochs 20
$(RUNS)/6x6-k6.pt: $(RUNS)/5x5-k5.pt ; $(LINES) --epochs 15
$(RUNS)/7x7-k7.pt: $(RUNS)/6x6-k6.pt ; $(LINES) --epochs 15
$(RUNS)/8x8-k8.pt: $(RUNS)/7x7-k7.pt ; $(LINES) --epochs 15

.PHONY: models model-7x7-k5 $(GAMES:%=model-%) $(GOMOKU_SIDES:%=gomoku-%)
models: $(GAMES:%=model-%)

# A pattern network needs no checkpoint beside it: its ONNX file has every weight.
$(GAMES:%=model-%): model-%: $(RUNS)/%.pt
	$(BIN)/tictactoe-export $< --output $(BUNDLED)/$*.onnx
	$(if $(filter $*,$(OTHER_GAMES)),cp $< $(CHECKPOINTS)/$*.pt)

# Gomoku's weights serve every other large board, and those of 8x8 serve 7x7.
model-15x15-k5: $(GOMOKU_SIDES:%=gomoku-%)
$(GOMOKU_SIDES:%=gomoku-%): gomoku-%: $(RUNS)/15x15-k5.pt
	$(BIN)/tictactoe-export $< --board-size $* --output $(BUNDLED)/$*x$*-k5.onnx
model-8x8-k5: model-7x7-k5
model-7x7-k5: $(RUNS)/8x8-k5.pt
	$(BIN)/tictactoe-export $< --board-size 7 --output $(BUNDLED)/7x7-k5.onnx

# Builds Stan programs with the fastest flags found, on top of CmdStan's own makefile:
#
#     make -C $CMDSTAN -f $PWD/stan.mk BUILD=FOLDER FOLDER/NAME.sample FOLDER/NAME.gradient

HERE := $(dir $(lastword $(MAKEFILE_LIST)))

# These replace those of a conda environment, which ask for -O2 and an old processor.
CXX := $(firstword $(wildcard $(CURDIR)/../*-conda-*-g++) $(CXX))
CPPFLAGS = -DNDEBUG
CXXFLAGS = -march=native -fno-math-errno -I $(BUILD)
STAN_NO_RANGE_CHECKS := true

include makefile

HEADER := $(BUILD)/stan/model/model_header.hpp.gch
LINK = $(LINK.cpp) $^ $(LDLIBS) $(SUNDIALS_TARGETS) $(TBB_TARGETS) -o $@
.SECONDARY:

$(HEADER): $(STAN)src/stan/model/model_header.hpp
	mkdir -p $(dir $@)
	$(COMPILE.cpp) $< -o $@

$(BUILD)/sample.o: src/cmdstan/main.cpp
	$(COMPILE.cpp) $< -o $@

$(BUILD)/gradient.o: $(HERE)gradient.cpp
	$(COMPILE.cpp) $< -o $@

$(BUILD)/%.model.o: $(HERE)programs/%.stan $(HEADER)
	bin/stanc --O1 --name=program --o=$(BUILD)/$*.hpp $<
	$(COMPILE.cpp) $(CXXFLAGS_PROGRAM) -x c++ $(BUILD)/$*.hpp -o $@

$(BUILD)/%.sample: $(BUILD)/%.model.o $(BUILD)/sample.o
	$(LINK)

$(BUILD)/%.gradient: $(BUILD)/%.model.o $(BUILD)/gradient.o
	$(LINK)

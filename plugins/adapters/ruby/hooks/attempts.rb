# frozen_string_literal: true

# The run of this process, and the attempts that are under way in its threads.
module Attempts
  # A signal that comes sooner after a test has not interrupted anything that hangs.
  HANG_MS = 1000
  Attempt = Struct.new(:test, :key, :thread, :line)
  # Loaded now, before a test can fake what they take.
  %i[Journal Failure Environment Exchange].each { |name| HOOKS[name] }

  @running = {}.compare_by_identity
  @count = 0

  class << self
    # Nil unless a runner has started here.
    attr_reader :journal

    # False for a run inside another, which is a part of a test.
    def start(runner, command)
      return false if @is_started

      HOOKS[:Trace].raises { |error| note_ending(error) } unless @journal
      @journal = Journal.new(runner)
      @is_started = true
      @journal.write(type: "started", name: runner, command: command, time: Journal.now, cwd: FOLDER,
                     script: ENV["npm_lifecycle_script"], variables: ENV.to_h)
      Environment.hide
      true
    end

    def finish
      Environment.report(@journal)
      @journal.write(type: "finished")
      Environment.reveal
      @is_started = false
    end

    # The block gives the `id`, `name`, `location` and `attrs`. A test that another one runs is none of the run's.
    def enter(test)
      return if !@is_started || @running.key?(Thread.current)

      Environment.report(@journal) if @count.zero?
      key = "#{Process.pid}-#{@count += 1}"
      line = yield.merge(started: Journal.now)
      line[:attrs].merge!(attempt: key, worker: Process.pid)
      @running[Thread.current] = Attempt.new(test, key, Thread.current, line)
      @journal.advance(type: "begin", **line)
    end

    # The block gets the `begin` line, and gives what the `test` line adds to it.
    def leave(test)
      return unless @running[Thread.current]&.test.equal?(test)

      line = @running.delete(Thread.current).line
      duration = Journal.now - line[:started]
      result = yield line
      Environment.report(@journal) if result[:message]
      attrs = line[:attrs].merge(result.fetch(:attrs, {}))
      @journal.advance(type: "test", **line, duration: duration, **result, attrs: attrs)
    end

    # The key of this thread's attempt, or of the only one.
    def current
      (@running[Thread.current] || (@running.values.first if @running.size == 1))&.key
    end

    private

    # A time limit arrives as a signal. Where the tests are then is the stack of one that never ends.
    def note_ending(error)
      Exchange.note_error(error)
      return unless @is_started && (error.is_a?(SignalException) || error.is_a?(SystemExit))
      # It is raised again by each `rescue` that passes it on.
      return if error.equal?(@ending)

      @ending = error
      @running.dup.each_value do |attempt|
        sample = Failure.at(Failure.frames(attempt.thread.backtrace))
        @journal.write(type: "sample", **sample, attrs: { **sample[:attrs], attempt: attempt.key })
      end
      note_hang if @running.empty? && error.is_a?(SignalException) && Journal.now - @journal.advanced > HANG_MS
    end

    def note_hang
      stack = Failure.frames(Thread.current.backtrace)
      text = ["still running outside any test when the command was stopped", *stack].join("\n")
      @journal.problem("global-error", text) if Failure.locate(stack)
    end
  end
end

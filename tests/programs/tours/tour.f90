! Fortran has neither exceptions nor a collector. Their nearest kin are here: errors of input that the library reports,
! and finalizers. The threads are OpenMP's. See tour.c for the argument.
module steps
    implicit none

    type :: state
        integer :: value = 0, sum = 0, caught = 0, cleaned = 0
    end type

    type :: counted
        type(state), pointer :: owner => null()
    contains
        final :: count_cleanup
    end type
contains
    subroutine count_cleanup(object)
        type(counted), intent(inout) :: object
        object%owner%cleaned = object%owner%cleaned + 1
    end subroutine

    integer function parse(own, text)
        type(state), intent(inout) :: own
        character(*), intent(in) :: text
        integer :: status
        read (text, *, iostat=status) parse
        if (status == 0) return
        own%caught = own%caught + 1
        parse = 1
    end function

    integer function step(own, kinds)
        type(state), intent(inout) :: own
        integer, intent(in) :: kinds
        integer, allocatable :: matrix(:, :)
        character(20) :: text
        integer :: i, side
        side = 2 + mod(own%value, 40)
        matrix = reshape([(mod(own%value, i), i=1, side*side)], [side, side])
        select case (mod(own%value, kinds))
        case (0)
            step = sum(maxloc(matrix))
        case (1)
            step = mod(maxval(matmul(mod(matrix, 9), transpose(matrix))), 1000)
        case (2)
            step = parse(own, merge('x2', '42', mod(own%value, 5) == 0))
        case (3)
            write (text, '(f12.3)') own%value/7.0d0
            step = index(text, '1') + len_trim(adjustl(text))
        case (4)
            step = sum(cshift(matrix(1, :), 3), mask=matrix(:, 1) > 2)
        case (5)
            step = size(pack(matrix, matrix > 5))
        case (6)
            step = parse(own, '')
        case default
            step = nint(100*sin(real(own%value)))
        end select
    end function

    recursive integer function descend(own, kinds, depth) result(answer)
        type(state), target, intent(inout) :: own
        integer, intent(in) :: kinds, depth
        type(counted), allocatable :: guard
        allocate (guard)
        guard%owner => own
        if (depth == 0) then
            answer = step(own, kinds)
        else
            answer = descend(own, kinds, depth - 1) + 1
        end if
    end function
end module

program tour
    use steps
    implicit none
    type(state), target :: states(0:3)
    character(8) :: argument
    integer :: kinds, number, round, answer

    call get_command_argument(1, argument)
    read (argument, *) kinds
    !$omp parallel do num_threads(4) private(round, answer)
    do number = 0, 3
        states(number)%value = number + kinds
        do round = 1, 200
            states(number)%value = mod(states(number)%value*75 + 74, 65537)
            answer = descend(states(number), kinds, mod(states(number)%value, 7))
            states(number)%sum = states(number)%sum + answer
        end do
    end do
    print '("thread ", i0, " sum ", i0, " caught ", i0, " cleaned ", i0)', &
        (number, states(number)%sum, states(number)%caught, states(number)%cleaned, number=0, 3)
    print '(a)', 'done'
end program

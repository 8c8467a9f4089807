--  Exceptions, run-time checks, controlled types, tasks, and a task that is aborted. See tour.c for the argument.
with Ada.Command_Line;
with Ada.Containers.Ordered_Sets;
with Ada.Exceptions;
with Ada.Finalization;
with Ada.Text_IO; use Ada.Text_IO;

procedure Tour is
   Kinds : constant Positive := Positive'Value (Ada.Command_Line.Argument (1));
   Small, Large : exception;

   type State is record
      Value, Sum, Caught, Cleaned : Natural := 0;
   end record;
   States : array (0 .. 3) of aliased State;

   type Counted (Owner : access State) is new Ada.Finalization.Limited_Controlled with null record;
   overriding procedure Finalize (Object : in out Counted) is
   begin
      Object.Owner.Cleaned := Object.Owner.Cleaned + 1;
   end Finalize;

   package Sets is new Ada.Containers.Ordered_Sets (Natural);

   function Remainders (Value : Natural) return Natural is
      Seen : Sets.Set;
   begin
      for Divisor in 1 .. 20 loop
         Seen.Include (Value mod Divisor);
      end loop;
      return Natural (Seen.Length);
   end Remainders;

   function Step (Value : Natural) return Natural is
      Row : constant array (1 .. Value mod 9) of Natural := (others => Value);
   begin
      case Value mod Kinds is
         when 0 => return Value * 3;
         when 1 => return Remainders (Value);
         when 2 => return (if Value mod 5 = 0 then raise Small else Value + 2);
         when 3 => return Float'Image (Float (Value) / 7.0)'Length;
         when 4 => return Row (4);
         when 5 => return Value / (Value mod 3);
         when 6 => raise Large with Natural'Image (Value);
         when others => return Value + 7;
      end case;
   end Step;

   function Descend (Own : access State; Depth : Natural) return Natural is
      Guard : Counted (Own);
   begin
      return (if Depth = 0 then Step (Own.Value) else Descend (Own, Depth - 1) + 1);
   end Descend;

   task type Worker is
      entry Start (Number : Natural);
   end Worker;

   task body Worker is
      Own : access State;
   begin
      accept Start (Number : Natural) do
         Own := States (Number)'Access;
         Own.Value := Number + Kinds;
      end Start;
      for Round in 1 .. 600 loop
         Own.Value := (Own.Value * 75 + 74) mod 65537;
         begin
            Own.Sum := Own.Sum + Descend (Own, Own.Value mod 7);
         exception
            when Small | Constraint_Error => Own.Caught := Own.Caught + 1;
            when Error : Large => Own.Sum := Own.Sum + Natural'Value (Ada.Exceptions.Exception_Message (Error));
         end;
      end loop;
   end Worker;
begin
   declare
      Workers : array (States'Range) of Worker;
      Never_Started : Worker;
   begin
      for Number in Workers'Range loop
         Workers (Number).Start (Number);
      end loop;
      abort Never_Started;
   end;
   for Number in States'Range loop
      Put_Line ("thread" & Number'Image & " sum" & States (Number).Sum'Image & " caught" & States (Number).Caught'Image
                & " cleaned" & States (Number).Cleaned'Image);
   end loop;
   Put_Line ("done");
end Tour;
